import { check } from "../errors.ts";
import { type Dims, differ, formatDims } from "../tensor/dims.ts";
import { broadcastDims } from "./broadcast.ts";

/** A stack of `[rows, depth]` by `[depth, columns]` products. */
export interface MatMulGeometry {
  readonly batch: Dims;
  readonly rows: number;
  readonly depth: number;
  readonly columns: number;
  /** The operands' dims, with a vector made into a matrix. */
  readonly a: Dims;
  readonly b: Dims;
  readonly output: Dims;
}

/** NumPy's matmul. */
export function matMulGeometry(aDims: Dims, bDims: Dims): MatMulGeometry {
  check(aDims.length > 0 && bDims.length > 0, "a scalar cannot be part of a matrix product");
  const a = aDims.length === 1 ? [1, aDims[0]] : aDims;
  const b = bDims.length === 1 ? [bDims[0], 1] : bDims;
  const [rows, depth] = a.slice(-2);
  const [otherDepth, columns] = b.slice(-2);
  check(
    !differ(depth, otherDepth),
    () => `the inner sizes of ${formatDims(aDims)} and ${formatDims(bDims)} differ`,
  );
  const batch = broadcastDims(a.slice(0, -2), b.slice(0, -2));
  const output = [...batch];
  if (aDims.length > 1) output.push(rows);
  if (bDims.length > 1) output.push(columns);
  return { batch, rows, depth, columns, a, b, output };
}
