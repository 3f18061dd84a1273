import type { Floats } from "./floats.ts";

/** A matrix within a flat array. */
export interface Matrix {
  readonly data: Floats;
  readonly offset: number;
  readonly rowStride: number;
}

/**
 * Adds to the first `columns` of `sums` the product of a vector and a `[depth, columns]` matrix.
 * The vector is a matrix of one column. Every convolution and float matrix product spends its time
 * here.
 */
export function addProduct(
  sums: Float64Array,
  vector: Matrix,
  matrix: Matrix,
  depth: number,
  columns: number,
): void {
  const { data: factors, rowStride: step } = vector;
  const { data, rowStride } = matrix;
  let factor = vector.offset;
  let row = matrix.offset;
  let left = depth;
  // Taking four rows at once saves most of the loads and stores of the sums.
  for (; left >= 4; left -= 4, factor += 4 * step, row += 4 * rowStride) {
    const a = factors[factor];
    const b = factors[factor + step];
    const c = factors[factor + 2 * step];
    const d = factors[factor + 3 * step];
    for (let column = 0, at = row; column < columns; column++, at++) {
      sums[column] +=
        a * data[at] +
        b * data[at + rowStride] +
        c * data[at + 2 * rowStride] +
        d * data[at + 3 * rowStride];
    }
  }
  for (; left > 0; left--, factor += step, row += rowStride) {
    const a = factors[factor];
    for (let column = 0; column < columns; column++) sums[column] += a * data[row + column];
  }
}
