// What core offers to If, Loop and Scan. They hand tensors on without reading them, so those stay
// in their backends.

import type { DataType } from "../tensor/data-types.ts";
import type { Dims } from "../tensor/dims.ts";
import type { HostValue, Tensor } from "../tensor/tensor.ts";
import type { Node } from "./typed-graph.ts";

/** A tensor, wherever its elements are. */
export interface TensorHandle {
  readonly type: DataType;
  readonly dims: Dims;
}

/** Sequences, maps and empty optionals are always on the host. */
export type RunValue = TensorHandle | HostValue;

/** An input of a loop's body. */
type TurnInput =
  /**
   * From the second turn on it is a result of the turn before: the n-th such input takes the n-th
   * result.
   */
  | { readonly initial: RunValue }
  /** Its values for so many turns, stacked on a new first axis. */
  | { slices(firstTurn: number, count: number): Tensor };

export interface Iteration {
  readonly inputs: readonly TurnInput[];
  readonly mostTurns: number;
  /** Whether the first result is a bool that ends the loop once it is false. */
  readonly hasCondition: boolean;
  /**
   * The dims in which the next turn takes that bool, if the body reads it. It may give a scalar as
   * a list of one.
   */
  readonly conditionDims?: Dims;
  /** Checks the carried values that a turn is about to get. */
  checkCarried?(carried: readonly RunValue[]): void;
}

export interface IterationResult {
  readonly turns: number;
  readonly carried: RunValue[];
  /** The results that are not carried, stacked on a new first axis. Empty if there was no turn. */
  readonly scans: Tensor[];
}

export interface ControlContext {
  readonly node: Node;
  read(value: RunValue): Promise<HostValue>;
  /** Runs the subgraph in the named attribute. */
  call(body: string, inputs: readonly RunValue[]): Promise<RunValue[]>;
  iterate(body: string, iteration: Iteration): Promise<IterationResult>;
  /**
   * The dims of that subgraph's outputs for inputs of these dims, as far as they can be told
   * without running it.
   */
  predict(body: string, inputs: readonly (Dims | undefined)[]): (Dims | undefined)[];
}

/** Undefined for a value other than a tensor. */
export function dimsOf(value: RunValue | undefined): Dims | undefined {
  return (value as TensorHandle | null | undefined)?.dims;
}
