import { Bindings, isDense, type PlanWriter, restride } from "@sardonyx/core/internal";
import type { Dims, Operand, OperandOf, Value } from "@sardonyx/core/plugin";
import type { Traits } from "../gpu/context.ts";
import { bytesIn } from "../gpu/tensors.ts";
import { copied, reshape } from "../shaders/copy.ts";
import { checkSize, PlanBuilder } from "./builder.ts";
import type { Storage, View } from "./view.ts";
import type { Weights } from "./weights.ts";

/** A plan builder that knows where the values of a segment lie. */
export class SegmentPlanner extends PlanBuilder implements PlanWriter<Storage> {
  readonly bindings: Bindings<Storage>;
  readonly inputs: Storage[] = [];
  /** One whose storage is an input's is a cache that has grown in place. */
  readonly outputs: View[] = [];
  readonly checkResult = checkSize;

  constructor(traits: Traits, weights: Weights, operandOf: OperandOf) {
    super(traits);
    this.bindings = new Bindings(operandOf, (tensor) => weights.viewOf(tensor));
  }

  addInput({ type, dims, storedDims = dims }: Operand): View {
    const view = this.allocate(type, storedDims);
    this.inputs.push(view.storage);
    return { ...view, dims };
  }

  /** Each output needs a buffer of its own, which starts with it in row-major order. */
  addOutput(view: View, { storedDims }: Operand): void {
    const { storage } = view;
    const isTaken =
      storage.constant ||
      this.inputs.includes(storage) ||
      this.outputs.some((y) => y.storage === storage);
    const fillsStorage = view.offset === 0 && isDense(view) && bytesIn(view) === storage.bytes;
    const isReady = !!storedDims || (!isTaken && fillsStorage);
    this.outputs.push(
      this.either(
        isReady,
        () => view,
        () => copied(this, view),
      ),
    );
  }

  emptyView({ type, dims }: Operand): View {
    return this.allocate(type, dims);
  }

  reshape(view: View, dims: Dims): View {
    return reshape(this, view, dims);
  }

  /** The new version of a cache, if it grows in place in the buffer of its past. */
  grownInPlace(present: Value, past: View | undefined): View | undefined {
    const { dims, storedDims } = this.bindings.operandOf(present);
    return past && storedDims && restride(past, { dims, strides: past.strides, offset: 0 });
  }
}
