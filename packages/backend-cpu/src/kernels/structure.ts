import { Det, EyeLike, OneHot, ReverseSequence } from "@sardonyx/core/extra-operators";
import { Inverse } from "@sardonyx/core/internal";
import {
  cast,
  check,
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
import { type Floats, floatsOf, newFloatTensor, newSums } from "../support/floats.ts";
import { isNewMax } from "../support/statistics.ts";

/**
 * Gaussian elimination of the leading square of `size` rows of this `width`, in place, with the
 * largest entry of each column as its pivot. Returns that square's determinant.
 */
function eliminate(entries: Float64Array, size: number, width: number): number {
  let result = 1;
  for (let column = 0; column < size; column++) {
    const top = column * width;
    let best = top;
    for (let row = top + width; row < size * width; row += width) {
      if (isNewMax(Math.abs(entries[row + column]), Math.abs(entries[best + column]))) best = row;
    }
    for (let rest = column; best !== top && rest < width; rest++) {
      const entry = entries[best + rest];
      entries[best + rest] = entries[top + rest];
      entries[top + rest] = entry;
    }
    const pivot = entries[top + column];
    result *= best === top ? pivot : -pivot;
    for (let row = top + width; pivot !== 0 && row < size * width; row += width) {
      const factor = entries[row + column] / pivot;
      for (let rest = column + 1; rest < width; rest++) {
        entries[row + rest] -= factor * entries[top + rest];
      }
    }
  }
  return result;
}

/**
 * Eliminates the matrix beside the identity, and substitutes backwards. A singular one gives
 * infinities and NaN.
 */
function invert(matrix: Floats, result: Floats, size: number): void {
  const width = 2 * size;
  const entries = newSums(size * width);
  for (let row = 0; row < size; row++) {
    entries.set(matrix.subarray(row * size, (row + 1) * size), row * width);
    entries[row * width + size + row] = 1;
  }
  eliminate(entries, size, width);
  for (let at = size - 1; at >= 0; at--) {
    const row = entries.subarray(at * width, (at + 1) * width);
    for (let column = size; column < width; column++) {
      for (let below = at + 1; below < size; below++) {
        row[column] -= row[below] * entries[below * width + column];
      }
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

  kernel(Det, ([x], _, [dims]) => {
    const [y, result] = newFloatTensor(x.type, dims);
    const [values, size] = [floatsOf(x), x.dims.at(-1) as number];
    const entries = newSums(size * size);
    for (let matrix = 0; matrix < result.length; matrix++) {
      for (let index = 0; index < entries.length; index++) {
        entries[index] = values[matrix * entries.length + index];
      }
      result[matrix] = eliminate(entries, size, size);
    }
    return [y];
  }),

  kernel(EyeLike, ([x], { dtype = x.type, k }) => {
    const columns = x.dims[1];
    const isOnDiagonal = (index: number) =>
      Number((index % columns) - Math.floor(index / columns) === k);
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
      result[
        (Math.floor(position / inner) * depth + ((index + depth) % depth)) * inner +
          (position % inner)
      ] = on;
    }
    return [fromElements(values.type, result, dims)];
  }),

  kernel(ReverseSequence, ([x, lengthsTensor], { batch_axis, time_axis }) => {
    const lengths = numbersOf(lengthsTensor);
    const steps = x.dims[time_axis];
    const wrong = lengths.find((length) => length < 0 || length > steps);
    check(
      wrong === undefined,
      () => `a sequence's length is ${wrong}, but must be from 0 to ${steps}`,
    );
    const strides = stridesOf(x.dims);
    const values = elementsOf(x);
    const coordinate = (index: number, axis: number) =>
      Math.floor(index / strides[axis]) % x.dims[axis];
    const pick = (index: number) => {
      const time = coordinate(index, time_axis);
      const length = lengths[coordinate(index, batch_axis)];
      return values[time < length ? index + (length - 1 - 2 * time) * strides[time_axis] : index];
    };
    return [generate(x.type, x.dims, pick)];
  }),
];
