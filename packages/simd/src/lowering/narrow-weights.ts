// Moved to start at 0, weights suit an instruction that multiplies four pairs of bytes at once. On
// most hosts it is exact only up to 127, which is enough for the many exports that quantise weights
// to 7 bits.
import { Tensor } from "@sardonyx/core";
import { recomputed } from "@sardonyx/core/internal";

const QUAD = 4;

export interface NarrowWeights {
  /**
   * `[ceil(depth / 4), columns]` words of four levels each, where a level is a weight less its
   * column's least.
   */
  readonly words: (matrix: Tensor) => Tensor;
  /** For each column, the zero point of its levels. */
  readonly zeroPoints: Tensor;
  /** For each column, the sum of its weights less their zero point. */
  readonly sums: Tensor;
}

function toWords(weights: Uint8Array | Int8Array, least: Int32Array): Tensor {
  const columns = least.length;
  const depth = weights.length / columns;
  const levels = new Uint8Array(Math.ceil(depth / QUAD) * QUAD * columns);
  for (let row = 0, index = 0; row < depth; row++) {
    const start = (row - (row % QUAD)) * columns + (row % QUAD);
    for (let column = 0; column < columns; column++) {
      levels[start + column * QUAD] = weights[index++] - least[column];
    }
  }
  return new Tensor("float32", new Float32Array(levels.buffer), [Math.ceil(depth / QUAD), columns]);
}

/** Made apart from the survey, so that it does not hold the weights. */
function wordsOver(least: Int32Array): NarrowWeights["words"] {
  return (matrix) => {
    const dims = [Math.ceil(matrix.dims[0] / QUAD), least.length];
    return recomputed(matrix, "float32", dims, ({ data }) => toWords(data as Uint8Array, least));
  };
}

function survey(
  matrix: Tensor,
  zero: Tensor | undefined,
  largestLevel: number,
): NarrowWeights | undefined {
  const weights = matrix.data as Uint8Array | Int8Array;
  const [depth, columns] = matrix.dims;
  const least = Int32Array.from(weights.subarray(0, columns));
  const greatest = least.slice();
  const totals = new Int32Array(columns);
  for (let row = 0, index = 0; row < depth; row++) {
    for (let column = 0; column < columns; column++) {
      const weight = weights[index++];
      totals[column] += weight;
      if (weight < least[column]) least[column] = weight;
      else if (weight > greatest[column]) greatest[column] = weight;
      else continue;
      if (greatest[column] - least[column] > largestLevel) return undefined;
    }
  }
  const zeroOf = (column: number) => (zero ? (zero.data[column % zero.size] as number) : 0);
  return {
    words: wordsOver(least),
    zeroPoints: new Tensor(least.map((value, column) => zeroOf(column) - value)),
    sums: new Tensor(totals.map((total, column) => total - depth * zeroOf(column))),
  };
}

/** Undefined unless `matrix` is one whose columns each span no more than `largestLevel`. */
export function narrowWeights(
  matrix: Tensor,
  zero: Tensor | undefined,
  largestLevel: number,
): NarrowWeights | undefined {
  const fits =
    matrix.dims.length === 2 &&
    matrix.size > 0 &&
    (!zero || zero.size === 1 || zero.size === matrix.dims[1]);
  return fits ? survey(matrix, zero, largestLevel) : undefined;
}
