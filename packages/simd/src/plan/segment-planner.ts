import type { Tensor } from "@sardonyx/core";
import { Bindings, narrow, type Order, type PlanWriter, restride } from "@sardonyx/core/internal";
import {
  type Dims,
  type Node,
  type Operand,
  type OperandOf,
  resolveAxis,
  type Value,
} from "@sardonyx/core/plugin";
import type { Workspace } from "../memory/workspace.ts";
import type { Weights } from "../weights.ts";
import { checkSize, PlanBuilder } from "./builder.ts";
import { copied, reshaped } from "./copy.ts";
import type { Block, View } from "./view.ts";

/** A plan builder that knows where the values of a segment lie. */
export class SegmentPlanner extends PlanBuilder implements PlanWriter<Block> {
  readonly bindings: Bindings<Block>;
  readonly operandOf: OperandOf;
  readonly #concats: ReadonlyMap<Value, Node>;
  readonly #writtenInPlace = new Set<Value>();

  /**
   * `concats` has, for some values, the Concat into whose output they had best be written directly.
   */
  constructor(
    workspace: Workspace,
    weights: Weights,
    operandOf: OperandOf,
    concats: ReadonlyMap<Value, Node>,
  ) {
    super(workspace);
    this.bindings = new Bindings(operandOf, (tensor) => weights.plain(tensor));
    this.operandOf = operandOf;
    this.#concats = concats;
  }

  override addOutput(view: View, operand?: Operand): void {
    if (operand?.storedDims) this.returnInput(view);
    else super.addOutput(this.canBeOutput(view) ? view : copied(this, view));
  }

  checkResult({ dims }: Operand): void {
    checkSize(dims);
  }

  emptyView({ type, dims }: Operand): View {
    return this.temporary(type, dims);
  }

  reshape(view: View, dims: Dims): View {
    return reshaped(this, view, dims);
  }

  /** For a cache that grows in place: binds the new version to the buffer of its past. */
  bindInPlace(present: Value, past: Value): View | undefined {
    const { dims, storedDims } = this.operandOf(present);
    if (!storedDims) return undefined;
    const view = this.viewOf(past);
    return this.bind(present, restride(view, { dims, strides: view.strides, offset: 0 }));
  }

  dimsOf(value: Value): Dims {
    return this.operandOf(value).dims;
  }

  /** The contents of an input that is a parameter. */
  parameter(value: Value): Tensor;
  parameter(value: Value | undefined): Tensor | undefined;
  parameter(value: Value | undefined): Tensor | undefined {
    return value && this.operandOf(value).constant;
  }

  viewOf(value: Value): View {
    return this.bindings.viewOf(value);
  }

  bind(value: Value, view: View): View {
    return this.bindings.bind(value, view);
  }

  /** Whether `allocateInPlace` made a value a part of this Concat's output. */
  isWrittenInPlace(value: Value, whole: Value): boolean {
    return this.#concats.get(value)?.outputs[0] === whole && this.#writtenInPlace.has(value);
  }

  /** Gives a value dense memory of its own. */
  allocate(value: Value, order?: Order): View {
    const { type, dims } = this.operandOf(value);
    return this.bind(value, this.temporary(type, dims, order));
  }

  /**
   * Like `allocate`, but takes the value's part of a Concat's output if the kernel `canWrite` such
   * a view.
   */
  allocateInPlace(
    value: Value,
    order: Order,
    canWrite: (view: View) => boolean = () => true,
  ): View {
    const concat = this.#concats.get(value);
    if (!concat || this.operandOf(concat.outputs[0]).storedDims) return this.allocate(value, order);
    const [output] = concat.outputs;
    const { type, dims } = this.operandOf(output);
    const axis = resolveAxis(concat.attributes.axis as number, dims.length);
    const whole = this.bindings.find(output) ?? this.temporary(type, dims, order);
    const before = concat.inputs.slice(0, concat.inputs.indexOf(value)) as Value[];
    const start = before.reduce((sum, input) => sum + this.dimsOf(input)[axis], 0);
    const part = narrow(whole, axis, start, this.dimsOf(value)[axis]);
    if (!canWrite(part)) return this.allocate(value, order);
    this.bind(output, whole);
    this.#writtenInPlace.add(value);
    return this.bind(value, part);
  }
}
