import { Det, EyeLike, OneHot, ReverseSequence } from "@sardonyx/core/extra-operators";
import { Inverse } from "@sardonyx/core/internal";
import {
  allAxes,
  cast,
  check,
  type Elements,
  elementsOf,
  fromElements,
  generate,
  newElements,
  numbersOf,
  resolveAxis,
  sizeOf,
  stridesOf,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { type Floats, floatsOf, newFloatTensor } from "../support/floats.ts";
import { reduceLanes } from "../support/lanes.ts";
import { isNewMax } from "../support/statistics.ts";

/**
 * Gaussian elimination of the leading square of some rows, in place, with the largest entry of each column as its pivot.
 * Returns that square's determinant.
 */
function eliminate(rows: Float64Array[]): number {
  let result = 1;
  for (let column = 0; column < rows.length; column++) {
    let best = column;
    for (let row = column + 1; row < rows.length; row++) {
      if (isNewMax(Math.abs(rows[row][column]), Math.abs(rows[best][column]))) best = row;
    }
    const pivotRow = rows[best];
    [rows[best], rows[column]] = [rows[column], pivotRow];
    const pivot = pivotRow[column];
    result *= best === column ? pivot : -pivot;
    if (pivot === 0) continue;
    for (const row of rows.slice(column + 1)) {
      const factor = row[column] / pivot;
      for (let rest = column + 1; rest < row.length; rest++) row[rest] -= factor * pivotRow[rest];
    }
  }
  return result;
}

function determinant(matrix: Elements<number>): number {
  const size = Math.sqrt(matrix.length);
  const entries = Float64Array.from(matrix);
  return eliminate(allAxes(size).map((row) => entries.subarray(row * size, (row + 1) * size)));
}

/** Eliminates the matrix beside the identity, and substitutes backwards. A singular one gives infinities and NaN. */
function invert(matrix: Floats, result: Floats, size: number): void {
  const rows = allAxes(size).map((row) => {
    const augmented = new Float64Array(2 * size);
    augmented.set(matrix.subarray(row * size, (row + 1) * size));
    return augmented.fill(1, size + row, size + row + 1);
  });
  eliminate(rows);
  for (let at = size - 1; at >= 0; at--) {
    const row = rows[at];
    for (let column = size; column < 2 * size; column++) {
      for (let below = at + 1; below < size; below++) row[column] -= row[below] * rows[below][column];
      row[column] /= row[at];
    }
    result.set(row.subarray(size), at * size);
  }
}

export const structureKernels = [
  kernel(Inverse, ([x]) => {
    const [y, output] = newFloatTensor(x.type, x.dims);
    const size = x.dims.at(-1) as number;
    for (let start = 0; start < x.size; start += size * size) {
      invert(floatsOf(x).subarray(start), output.subarray(start), size);
    }
    return [y];
  }),

  kernel(Det, ([x], _, [dims]) => [
    reduceLanes(x, [dims.length, dims.length + 1], { type: x.type, dims }, determinant),
  ]),

  kernel(EyeLike, ([x], { dtype = x.type, k }) => {
    const columns = x.dims[1];
    const isOnDiagonal = (index: number) => Number((index % columns) - Math.floor(index / columns) === k);
    return [cast(generate("bool", x.dims, isOnDiagonal), dtype)];
  }),

  kernel(OneHot, ([indices, , values], attributes, [dims]) => {
    const axis = resolveAxis(attributes.axis, dims.length);
    const [depth, inner] = [dims[axis], sizeOf(dims, axis + 1)];
    const [off, on] = elementsOf(values);
    const result = newElements(values.type, sizeOf(dims));
    result.fill(off);
    for (const [position, value] of numbersOf(indices).entries()) {
      const index = Math.trunc(value);
      if (!(index >= -depth && index < depth)) continue;
      result[(Math.floor(position / inner) * depth + ((index + depth) % depth)) * inner + (position % inner)] = on;
    }
    return [fromElements(values.type, result, dims)];
  }),

  kernel(ReverseSequence, ([x, lengthsTensor], { batch_axis, time_axis }) => {
    const lengths = numbersOf(lengthsTensor);
    const steps = x.dims[time_axis];
    const wrong = lengths.find((length) => length < 0 || length > steps);
    check(wrong === undefined, () => `a sequence's length is ${wrong}, but must be from 0 to ${steps}`);
    const strides = stridesOf(x.dims);
    const values = elementsOf(x);
    const coordinate = (index: number, axis: number) => Math.floor(index / strides[axis]) % x.dims[axis];
    const pick = (index: number) => {
      const time = coordinate(index, time_axis);
      const length = lengths[coordinate(index, batch_axis)];
      return values[time < length ? index + (length - 1 - 2 * time) * strides[time_axis] : index];
    };
    return [generate(x.type, x.dims, pick)];
  }),
];
