import { SardonyxError } from "@sardonyx/core";
import { Bindings, type PlanWriter } from "@sardonyx/core/internal";
import {
  type Dims,
  denseView,
  describeType,
  type Operand,
  type OperandOf,
  sizeOf,
} from "@sardonyx/core/plugin";
import { dense, denseCopy, reshape } from "../shaders/copy.ts";
import { texelsOf } from "../words.ts";
import { PlanBuilder } from "./builder.ts";
import type { Storage, View } from "./view.ts";
import type { Weights } from "./weights.ts";

/** Shaders count in ints. A broadcast view may pass this without filling a texture. */
const MOST_ELEMENTS = 2 ** 30;

/** A plan builder that knows where the values of a segment lie. */
export class SegmentPlanner extends PlanBuilder implements PlanWriter<Storage> {
  readonly bindings: Bindings<Storage>;
  readonly inputs: Storage[] = [];
  readonly outputs: View[] = [];

  constructor(weights: Weights, operandOf: OperandOf) {
    super(weights);
    this.bindings = new Bindings(operandOf, (tensor) => weights.viewOf(tensor));
  }

  addInput(operand: Operand): View {
    const view = this.emptyView(operand);
    this.inputs.push(view.storage);
    return view;
  }

  /** Each output needs a texture of its own, in which it lies row-major. */
  addOutput(view: View): void {
    const laid = dense(this, view);
    const { storage } = laid;
    const isTaken =
      storage.words ||
      this.inputs.includes(storage) ||
      this.outputs.some((other) => other.storage === storage);
    this.outputs.push(isTaken ? denseCopy(this, laid) : laid);
  }

  checkResult(operand: Operand): void {
    if (sizeOf(operand.dims) <= MOST_ELEMENTS) return;
    const problem = `its output, ${describeType(operand)}, has more than the 2^30 elements that webgl can count`;
    throw new SardonyxError("OUT_OF_MEMORY", `${problem}. Use smaller inputs, or another backend.`);
  }

  emptyView({ type, dims }: Operand): View {
    return { ...denseView(dims), type, storage: { texels: texelsOf(type, sizeOf(dims)) } };
  }

  reshape(view: View, dims: Dims): View {
    return reshape(this, view, dims);
  }
}
