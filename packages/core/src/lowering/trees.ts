// Fusion for backends that write shaders. A group is one node with a kernel, or a tree of
// elementwise nodes, which may grow out of a kernel as its epilogue. A tree becomes one formula,
// and the backend supplies the language.

import type { Segment } from "../backends/contract.ts";
import type { InputSpec, InputsOf } from "../graph/inputs.ts";
import type { NodeOf, Operator, TypedOperator } from "../graph/operator.ts";
import { isParameter, type Node, type Value } from "../graph/typed-graph.ts";
import type { DataType } from "../tensor/data-types.ts";
import { type Dims, sameDims, sizeOf } from "../tensor/dims.ts";
import type { Tensor } from "../tensor/tensor.ts";
import { type Group, groupNodes, lastNodeOf, nodesOf } from "./groups.ts";
import type { KernelSignature } from "./kernel-table.ts";
import type { View } from "./view.ts";
import type { Bindings, PlanWriter, PreparedGroup } from "./walk.ts";

/** A node in one plan. Some output of it has elements. */
interface Call<Formula, A, I extends readonly InputSpec[]> {
  readonly node: Node;
  readonly attributes: A;
  /** The contents of parameters, and of any other inputs that are known. */
  readonly known: InputsOf<I, Tensor>;
  readonly shapes: readonly Dims[];
  /** What is to be stored in place of each element of the result, which it reads as `value`. */
  readonly epilogue: Formula;
}

export interface KernelRules<Writer, Storage, Formula, A, I extends readonly InputSpec[]>
  extends Pick<KernelSignature, "types" | "typedInput"> {
  declines?(node: NodeOf<A, I>, backend: string): string | undefined;
  /** Whether `emit` applies its call's epilogue. */
  takesEpilogue?(node: Node): boolean;
  /**
   * The positions of the inputs that it finds for itself. Like parameters, they come without a
   * view.
   */
  readonly unviewed?: readonly number[];
  /** Adds its work to the plan, and returns its outputs. */
  emit(
    plan: Writer,
    inputs: InputsOf<I, View<Storage>>,
    call: Call<Formula, A, I>,
  ): View<Storage>[];
}

export interface ShaderKernel<Writer, Storage, Formula>
  extends KernelRules<Writer, Storage, Formula, Node["attributes"], readonly InputSpec[]> {
  readonly operator: Operator;
}

/**
 * Returns the function that defines a backend's kernels, with the types of each operator's
 * attributes and inputs.
 */
export function kernelMaker<Writer, Storage, Formula>() {
  return <A, I extends readonly InputSpec[]>(
    operator: TypedOperator<A, I>,
    rules: NoInfer<KernelRules<Writer, Storage, Formula, A, I>>,
  ) => ({ operator, ...rules }) as unknown as ShaderKernel<Writer, Storage, Formula>;
}

/** A tail, with a name for each value. The head's result is `value`. */
export interface Tree<Storage> {
  /** Of the last step, which is the result. */
  readonly type: DataType;
  readonly operands: Record<string, View<Storage>>;
  readonly scalars: Record<string, Tensor>;
  readonly steps: readonly { name: string; node: Node; inputs: readonly (string | undefined)[] }[];
}

interface TreeBackend<Writer, Storage, Formula> {
  hasFormula(node: Node): boolean;
  kernelOf(node: Node): ShaderKernel<Writer, Storage, Formula> | undefined;
  /** Whether one shader has room for a group. */
  fits(group: Group): boolean;
  formulaOf(tree: Tree<Storage>): Formula;
  /** The formula that leaves a kernel's result as it is. */
  noEpilogue(head: Node): Formula;
  /** Computes a formula at every place of `dims`. */
  map(plan: Writer, dims: Dims, formula: Formula): View<Storage>;
}

/** What the tail reads from outside the group. */
export function outerValues(group: Group): Value[] {
  const nodes = nodesOf(group);
  const inputs = new Set(group.tail.flatMap((node) => node.inputs));
  return [...inputs].filter(
    (input): input is Value => !!input && !nodes.includes(input.producer as Node),
  );
}

/** Such a value is a uniform, and takes no binding. */
export function isScalar({ constant }: Value): boolean {
  return constant?.size === 1;
}

/**
 * Whether a value is known to be broadcast by its reader, who would then compute each element many
 * times.
 */
function isRepeated({ dims }: Value, { outputs: [{ dims: target }] }: Node): boolean {
  if (!dims || !target) return false;
  return dims.length < target.length || dims.some((size, axis) => size === 1 && target[axis] !== 1);
}

/** One operation on scalars costs less to repeat than a shader does to start. */
function isTrivial({ head, tail }: Group, { dims }: Value): boolean {
  return !head && tail.length === 1 && !!dims && sizeOf(dims) === 1;
}

function treeOf<Storage>(group: Group, bindings: Bindings<Storage>): Tree<Storage> {
  const names = new Map<Value | undefined, string>(
    group.head && [[group.head.outputs[0], "value"]],
  );
  const operands: Record<string, View<Storage>> = {};
  const scalars: Record<string, Tensor> = {};
  for (const [index, value] of outerValues(group).entries()) {
    names.set(value, `x${index}`);
    if (isScalar(value)) scalars[`x${index}`] = value.constant as Tensor;
    else operands[`x${index}`] = bindings.viewOf(value);
  }
  const steps = group.tail.map((node, index) => {
    names.set(node.outputs[0], `y${index}`);
    return { name: `y${index}`, node, inputs: node.inputs.map((input) => names.get(input)) };
  });
  return { type: lastNodeOf(group).outputs[0].type as DataType, operands, scalars, steps };
}

/** Returns the outputs of the group's last node. */
function emitTree<S, Writer extends PlanWriter<S>, Formula>(
  plan: Writer,
  group: Group,
  backend: TreeBackend<Writer, S, Formula>,
): View<S>[] {
  const { bindings } = plan;
  const { head, tail } = group;
  const emitHead = (node: Node, epilogue = backend.noEpilogue(node)) => {
    const kernel = backend.kernelOf(node) as ShaderKernel<Writer, S, Formula>;
    const hasView = (index: number) =>
      !isParameter(node, index) && !kernel.unviewed?.includes(index);
    const inputs = node.inputs.map((input, index) =>
      input && hasView(index) ? bindings.viewOf(input) : undefined,
    );
    const known = node.inputs.map((input) => input && bindings.operandOf(input).constant);
    const shapes = node.outputs.map((output) => bindings.operandOf(output).dims);
    return kernel.emit(plan, inputs, {
      node,
      attributes: node.attributes,
      known,
      shapes,
      epilogue,
    });
  };
  if (head && tail.length === 0) return emitHead(head);
  const tree = treeOf(group, bindings);
  const { dims } = bindings.operandOf(lastNodeOf(group).outputs[0]);
  if (head && sameDims(bindings.operandOf(head.outputs[0]).dims, dims)) {
    return emitHead(head, backend.formulaOf(tree));
  }
  // These shapes broadcast the head's result, which the model's own did not show.
  if (head) [tree.operands.value] = emitHead(head);
  return [backend.map(plan, dims, backend.formulaOf(tree))];
}

export function prepareTrees<S, Writer extends PlanWriter<S>, Formula>(
  segment: Segment,
  backend: TreeBackend<Writer, S, Formula>,
): PreparedGroup<Writer>[] {
  const groups = groupNodes(segment, {
    canFuse: backend.hasFormula,
    canJoin(source, reader, value) {
      if (isRepeated(value, lastNodeOf(reader)) && !isTrivial(source, value)) return false;
      if (source.head && !backend.kernelOf(source.head)?.takesEpilogue?.(source.head)) return false;
      return backend.fits({
        head: source.head ?? reader.head,
        tail: [...source.tail, ...reader.tail],
      });
    },
  });
  return groups.map((group) => ({
    nodes: nodesOf(group),
    emit(plan) {
      const { outputs } = lastNodeOf(group);
      const views = emitTree(plan, group, backend);
      for (const [index, view] of views.slice(0, outputs.length).entries()) {
        plan.bindings.bind(outputs[index], view);
      }
    },
  }));
}
