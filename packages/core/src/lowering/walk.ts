// The walk that turns a segment into a plan. It binds every value to a view, resolves the operators
// that are only views, skips empty results, and names the node in an error. A backend adds what to
// emit for each other group.

import type { OperandOf, Segment } from "../backends/contract.ts";
import { blameNode } from "../graph/describe.ts";
import type { Operand } from "../graph/operator.ts";
import type { Node, Value } from "../graph/typed-graph.ts";
import { Attend } from "../operators/attend.ts";
import { type Dims, sameDims, sizeOf } from "../tensor/dims.ts";
import type { Strided } from "../tensor/strided.ts";
import type { Tensor } from "../tensor/tensor.ts";
import { restride, type View } from "./view.ts";

/** Where the values of a segment lie in one plan. */
export class Bindings<Storage> {
  readonly operandOf: OperandOf;
  readonly #views = new Map<Value, View<Storage>>();
  readonly #deferred = new Map<Value, () => View<Storage>>();
  readonly #viewOfConstant: (tensor: Tensor) => View<Storage>;

  constructor(operandOf: OperandOf, viewOfConstant: (tensor: Tensor) => View<Storage>) {
    this.operandOf = operandOf;
    this.#viewOfConstant = viewOfConstant;
  }

  viewOf(value: Value): View<Storage> {
    const known = this.#views.get(value);
    if (known) return known;
    return this.bind(
      value,
      value.constant
        ? this.#viewOfConstant(value.constant)
        : (this.#deferred.get(value) as () => View<Storage>)(),
    );
  }

  /** Undefined until the value is bound. */
  find(value: Value): View<Storage> | undefined {
    return this.#views.get(value);
  }

  bind(value: Value, view: View<Storage>): View<Storage> {
    this.#views.set(value, view);
    return view;
  }

  /**
   * Computes a value only if something asks for its view, since its readers may have a shorter way.
   */
  defer(value: Value, emit: () => View<Storage>): void {
    this.#deferred.set(value, emit);
  }
}

/** Names a node and its operands in an error. */
export function blameOperands(error: unknown, node: Node, operandOf: OperandOf): unknown {
  const inputs = node.inputs.map((input) => input && operandOf(input));
  return blameNode(error, node, inputs);
}

/** A backend's plan, while it is written. */
export interface PlanWriter<Storage> {
  readonly bindings: Bindings<Storage>;
  /** The next of the buffers that each run is given. */
  addInput(operand: Operand): View<Storage>;
  /** Makes a view the next of the buffers that each run returns. */
  addOutput(view: View<Storage>, operand: Operand): void;
  /** What is emitted from now on belongs to these nodes, in profiles and messages. */
  beginGroup(nodes: readonly Node[]): void;
  /** Refuses a result that the kernels cannot address. */
  checkResult(operand: Operand): void;
  /** Storage for a result that has no elements. */
  emptyView(operand: Operand): View<Storage>;
  /** It copies where strides cannot say the new dims. */
  reshape(view: View<Storage>, dims: Dims): View<Storage>;
}

/** A group, with all done that does not depend on sizes. */
export interface PreparedGroup<Writer> {
  readonly nodes: readonly Node[];
  /**
   * Emits it, and binds the outputs of its last node. It is not called for a view, nor if those are
   * all empty.
   */
  emit(writer: Writer): void;
}

function isOnlyAttended({ readers }: Value): boolean {
  for (const { operator } of readers) if (operator !== Attend) return false;
  return true;
}

function bindViews<S>(
  writer: PlanWriter<S>,
  { operator, inputs, outputs, attributes }: Node,
): void {
  const { bindings } = writer;
  const source = bindings.viewOf(inputs[0] as Value);
  const operands = inputs.map((input) => input && bindings.operandOf(input));
  const shapes = outputs.map((output) => bindings.operandOf(output).dims);
  const layouts = operator.view?.(source, operands, attributes, shapes) as readonly Strided[];
  for (let index = 0; index < outputs.length; index++) {
    const view = layouts[index] === source ? source : restride(source, layouts[index]);
    const reshaped = () =>
      sameDims(view.dims, shapes[index]) ? view : writer.reshape(view, shapes[index]);
    // Attention reads repeated key heads where they lie.
    if (isOnlyAttended(outputs[index])) bindings.defer(outputs[index], reshaped);
    else bindings.bind(outputs[index], reshaped());
  }
}

/** Emits one group. A backend's own group that is made of others may call it for those. */
export function emitGroup<S, Writer extends PlanWriter<S>>(
  writer: Writer & PlanWriter<S>,
  group: PreparedGroup<Writer>,
): void {
  const { bindings } = writer;
  const last = group.nodes[group.nodes.length - 1];
  let isEmpty = true;
  for (const output of last.outputs) {
    const operand = bindings.operandOf(output);
    writer.checkResult(operand);
    isEmpty &&= sizeOf(operand.dims) === 0 && !operand.storedDims;
  }
  if (isEmpty) {
    for (const output of last.outputs) {
      bindings.bind(output, writer.emptyView(bindings.operandOf(output)));
    }
  } else if (last.operator.view) bindViews(writer, last);
  else group.emit(writer);
}

/** Returns the walk, which writes the segment into a plan. */
export function prepareWalk<S, Writer extends PlanWriter<S>>(
  segment: Segment,
  groups: readonly PreparedGroup<Writer>[],
): (writer: Writer) => void {
  const byLastNode = new Map(groups.map(({ nodes }) => [nodes.at(-1), nodes]));
  return (writer) => {
    const { bindings } = writer;
    for (const input of segment.inputs) {
      bindings.bind(input, writer.addInput(bindings.operandOf(input)));
    }
    for (const group of groups) {
      writer.beginGroup(group.nodes);
      try {
        emitGroup<S, Writer>(writer, group);
      } catch (error) {
        throw blameOperands(error, group.nodes[0], bindings.operandOf);
      }
    }
    for (const output of segment.outputs) {
      writer.beginGroup(byLastNode.get(output.producer) as readonly Node[]);
      writer.addOutput(bindings.viewOf(output), bindings.operandOf(output));
    }
  };
}
