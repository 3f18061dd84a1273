// What an operator is: one value that holds its inputs, its attributes, its traits and its rules.
// Rewrites, placement and the backends act on the traits, so none of them keeps a list of operators
// by name.

import type { DataType, ValueType } from "../tensor/data-types.ts";
import type { Dims } from "../tensor/dims.ts";
import type { Strided } from "../tensor/strided.ts";
import type { HostValue, Tensor } from "../tensor/tensor.ts";
import type { AttributeSpecs, Attributes, AttributesOf } from "./attributes.ts";
import type { Builder } from "./builder.ts";
import type { ControlContext, RunValue } from "./control-flow.ts";
import type { InputSpec, InputsOf } from "./inputs.ts";
import type { Fact, Node, Value } from "./typed-graph.ts";

/**
 * A tensor of known rank. While a model is analysed, sizes may be `UNKNOWN` and parameters may lack
 * their `constant`.
 */
export interface Operand extends Fact {
  readonly type: DataType;
  readonly dims: Dims;
  /**
   * Given in a plan for a cache that grows in place, and only to a device that can `resize`: the
   * dims of the buffer that starts with it. The node that extends the cache writes into its input,
   * and the plan returns that same buffer.
   */
  readonly storedDims?: Dims;
}

interface RunContext {
  readonly node: Node;
  readonly memoryLimit: number;
  /** Runs the subgraph in the named attribute. */
  call(body: string, inputs: readonly HostValue[]): Promise<HostValue[]>;
  /**
   * The dims of that subgraph's outputs for inputs of these dims, as far as they can be told
   * without running it.
   */
  predict(body: string, inputs: readonly (Dims | undefined)[]): (Dims | undefined)[];
}

interface Rules<A, I extends readonly InputSpec[]> {
  readonly inputs: I;
  /** The most outputs that a node can have. The default is 1. */
  readonly outputs?: number;
  /** Its result may differ from run to run, so it is never folded. */
  readonly isRandom?: boolean;
  /**
   * The dims of its outputs depend on the contents of its inputs, so they are known only after it
   * has run.
   */
  readonly isDynamic?: boolean;
  /** Its float16 and bfloat16 inputs must keep their type, and not be widened to float32. */
  readonly keepsTypes?: boolean;
  /** It changes the dims of its first input, and leaves the elements as they are. */
  readonly isReshape?: boolean;
  /** No backend runs it: its expansion takes its place at once. */
  readonly isAlwaysExpanded?: boolean;
  /**
   * Each element of its output depends only on the inputs' elements at the same place, after
   * broadcasting.
   */
  readonly isElementwise?: boolean;
  /** Whatever its attributes, each row of a batch changes the results of the others. */
  readonly mixesRows?: boolean;

  /** The types of its outputs. By default, each has that of the first input. */
  types?(inputs: InputsOf<I, Fact>, attributes: A, node: Node): readonly ValueType[];
  /**
   * The dims of its outputs, or undefined for one whose rank cannot be told yet. It also checks the
   * inputs' dims.
   */
  shapes?(inputs: InputsOf<I, Operand>, attributes: A, node: Node): readonly (Dims | undefined)[];
  /**
   * Takes the place of `shapes` in an operator that core runs. Its inputs may be of unknown rank,
   * or not be tensors.
   */
  looseShapes?(inputs: InputsOf<I, Fact>, attributes: A, node: Node): readonly (Dims | undefined)[];
  /** The dims of every item of the sequence that it makes. */
  itemDims?(inputs: InputsOf<I, Fact>, attributes: A): Dims | undefined;
  /** Computes it, for shape arithmetic. It is backend-cpu's kernel too. */
  evaluate?(inputs: InputsOf<I, Tensor>, attributes: A, shapes: readonly Dims[]): readonly Tensor[];
  /**
   * Where its outputs lie within its first input, so that no element need move. Each view has an
   * output's elements in row-major order, though perhaps under other dims.
   */
  view?(
    source: Strided,
    inputs: InputsOf<I, Operand>,
    attributes: A,
    shapes: readonly Dims[],
  ): readonly Strided[];
  /** Computes it from the dims of its one input. No backend runs such an operator. */
  measure?(dims: Dims, attributes: A): Tensor;
  /**
   * Builds it from simpler operators, for backends without a kernel. Undefined declines this node.
   */
  expand?(
    build: Builder,
    inputs: InputsOf<I, Value>,
    attributes: A,
    node: Node,
  ): (Value | undefined)[] | undefined;
  /** Runs it in core, on the host: for values other than tensors. */
  run?(
    inputs: InputsOf<I, HostValue>,
    attributes: A,
    context: RunContext,
  ): HostValue[] | Promise<HostValue[]>;
  /** Runs it in core, on values that stay in their backends: for control flow. */
  control?(
    inputs: InputsOf<I, RunValue>,
    attributes: A,
    context: ControlContext,
  ): Promise<RunValue[]>;
  /**
   * What is known of its subgraphs' inputs: in the first call, or else also in the calls that
   * follow `results`.
   */
  bodyInputs?(inputs: InputsOf<I, Fact>, attributes: A, results?: readonly Fact[]): readonly Fact[];
}

export interface Operator extends Rules<Attributes, readonly InputSpec[]> {
  readonly name: string;
  /** Empty for ai.onnx. */
  readonly domain: string;
  readonly attributes: AttributeSpecs;
}

/**
 * An operator that remembers the types of its attributes and inputs, for the kernels that are
 * written for it.
 */
export interface TypedOperator<A, I extends readonly InputSpec[]> extends Operator {
  /** Never set. */
  readonly signature?: { readonly attributes: A; readonly inputs: I };
}

export interface OperatorDefinition<S extends AttributeSpecs, I extends readonly InputSpec[]>
  extends Rules<AttributesOf<S>, I> {
  readonly domain?: string;
  readonly attributes?: S;
}

export function defineOperator<
  const I extends readonly InputSpec[],
  S extends AttributeSpecs = Record<never, never>,
>(name: string, definition: OperatorDefinition<S, I>): TypedOperator<AttributesOf<S>, I> {
  return { name, domain: "", attributes: {}, ...definition } as Operator;
}

export function runsInCore({ run, control }: Operator): boolean {
  return run !== undefined || control !== undefined;
}

export type NodeOf<A, I extends readonly InputSpec[]> = {
  readonly inputs: InputsOf<I, Value>;
} & Node<A> &
  Node;

/** Narrows a node to one operator, which gives its attributes their types. */
export function isA<A, I extends readonly InputSpec[]>(
  node: Node | undefined,
  operator: TypedOperator<A, I>,
): node is NodeOf<A, I> {
  return node?.operator === operator;
}

/** Whether the contents of these parameters are known, or else they are omitted. */
export function areKnown(...parameters: (Operand | undefined)[]): boolean {
  return parameters.every((operand) => !operand || operand.constant);
}

/** The shape rule of an operator whose output has the dims of its first input. */
export function sameShape([first]: readonly (Operand | undefined)[]): (Dims | undefined)[] {
  return [first?.dims];
}
