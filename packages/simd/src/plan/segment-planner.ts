import type { Tensor } from "@sardonyx/core";
import { type Dims, type Node, type OperandOf, resolveAxis, type Value } from "@sardonyx/core/plugin";
import type { Workspace } from "../memory/workspace.ts";
import type { Weights } from "../weights.ts";
import { checkSize, PlanBuilder } from "./builder.ts";
import { narrow, type Order, type View } from "./view.ts";

/** A plan builder that knows where the values of a segment lie. */
export class SegmentPlanner extends PlanBuilder {
  readonly operandOf: OperandOf;
  readonly #weights: Weights;
  readonly #concats: ReadonlyMap<Value, Node>;
  readonly #views = new Map<Value, View>();
  readonly #deferred = new Map<Value, () => View>();
  readonly #writtenInPlace = new Set<Value>();

  /** `concats` has, for some values, the Concat into whose output they had best be written directly. */
  constructor(workspace: Workspace, weights: Weights, operandOf: OperandOf, concats: ReadonlyMap<Value, Node>) {
    super(workspace);
    this.operandOf = operandOf;
    this.#weights = weights;
    this.#concats = concats;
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
    const known = this.#views.get(value);
    return known ?? this.bind(value, this.#deferred.get(value)?.() ?? this.#weights.plain(value.constant as Tensor));
  }

  /** Computes a value only if something asks for its view, since its readers may have a shorter way. */
  defer(value: Value, emit: () => View): void {
    this.#deferred.set(value, emit);
  }

  /** Undefined until the value is bound. */
  placeOf(value: Value): View | undefined {
    return this.#views.get(value);
  }

  /** Whether `allocateInPlace` made a value a part of this Concat's output. */
  isWrittenInPlace(value: Value, whole: Value): boolean {
    return this.#concats.get(value)?.outputs[0] === whole && this.#writtenInPlace.has(value);
  }

  bind(value: Value, view: View): View {
    checkSize(view.dims);
    this.#views.set(value, view);
    return view;
  }

  /** Gives a value dense memory of its own. */
  allocate(value: Value, order?: Order): View {
    const { type, dims } = this.operandOf(value);
    return this.bind(value, this.temporary(type, dims, order));
  }

  /** Like `allocate`, but takes the value's part of a Concat's output if the kernel `canWrite` such a view. */
  allocateInPlace(value: Value, order: Order, canWrite: (view: View) => boolean = () => true): View {
    const concat = this.#concats.get(value);
    if (!concat) return this.allocate(value, order);
    const [output] = concat.outputs;
    const { type, dims } = this.operandOf(output);
    const axis = resolveAxis(concat.attributes.axis as number, dims.length);
    const whole = this.#views.get(output) ?? this.temporary(type, dims, order);
    const before = concat.inputs.slice(0, concat.inputs.indexOf(value)) as Value[];
    const start = before.reduce((sum, input) => sum + this.dimsOf(input)[axis], 0);
    const part = narrow(whole, axis, start, this.dimsOf(value)[axis]);
    if (!canWrite(part)) return this.allocate(value, order);
    this.bind(output, whole);
    this.#writtenInPlace.add(value);
    return this.bind(value, part);
  }
}
