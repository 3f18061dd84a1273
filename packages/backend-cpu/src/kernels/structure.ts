import { Det, EyeLike, OneHot, ReverseSequence } from "@sardonyx/core/extra-operators";
import {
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
import { reduceLanes } from "../support/lanes.ts";
import { isNewMax } from "../support/statistics.ts";

/** By Gaussian elimination, with the largest entry of each column as its pivot. */
function determinant(matrix: Elements<number>): number {
  const size = Math.sqrt(matrix.length);
  const entries = Float64Array.from(matrix);
  const rows = Array.from({ length: size }, (_, row) => entries.subarray(row * size, (row + 1) * size));
  let result = 1;
  for (let column = 0; column < size; column++) {
    let best = column;
    for (let row = column + 1; row < size; row++) {
      if (isNewMax(Math.abs(rows[row][column]), Math.abs(rows[best][column]))) best = row;
    }
    const pivotRow = rows[best];
    rows[best] = rows[column];
    const pivot = pivotRow[column];
    result *= best === column ? pivot : -pivot;
    if (pivot === 0) continue;
    for (const row of rows.slice(column + 1)) {
      const factor = row[column] / pivot;
      for (let rest = column + 1; rest < size; rest++) row[rest] -= factor * pivotRow[rest];
    }
  }
  return result;
}

export const structureKernels = [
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
