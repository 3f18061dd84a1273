import { broadcastDims } from "../geometry/broadcast.ts";
import type { Operand } from "../graph/operator.ts";
import { type DataType, isBigInteger, isFloat } from "../tensor/data-types.ts";
import type { Dims } from "../tensor/dims.ts";
import { zipElements } from "../tensor/map.ts";
import type { Tensor } from "../tensor/tensor.ts";

/** The shape rule of an operator that broadcasts all its inputs together. */
export function broadcastShape(inputs: readonly Operand[]): Dims[] {
  let { dims } = inputs[0];
  for (let index = 1; index < inputs.length; index++) {
    dims = broadcastDims(dims, inputs[index].dims);
  }
  return [dims];
}

/** A binary operation on each kind of number. Storing the result wraps or rounds it. */
export interface Arithmetic {
  readonly float: (a: number, b: number) => number;
  /** Left out where `float` serves. */
  readonly integer?: (a: number, b: number) => number;
  readonly big: (a: bigint, b: bigint) => bigint;
}

export function applyArithmetic(
  { float, integer = float, big }: Arithmetic,
  a: Tensor,
  b: Tensor,
): Tensor {
  const type: DataType = a.type;
  return isBigInteger(type)
    ? zipElements(a, b, type, big)
    : zipElements(a, b, type, isFloat(type) ? float : integer);
}
