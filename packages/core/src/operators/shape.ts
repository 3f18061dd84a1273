import { check } from "../errors.ts";
import { flag, int, maybe } from "../graph/attributes.ts";
import { ANY_TENSOR, BOOL, INDEX, input, optional, parameter } from "../graph/inputs.ts";
import { defineOperator, sameShape } from "../graph/operator.ts";
import { ALL_DATA_TYPES, isFloat } from "../tensor/data-types.ts";
import { type Dims, differ, formatDims, resolveAxes, sizeOf, unknownDims } from "../tensor/dims.ts";
import { numbersOf } from "../tensor/elements.ts";
import type { Strided } from "../tensor/strided.ts";
import { Tensor } from "../tensor/tensor.ts";

const data = input("data", ANY_TENSOR);

export const Shape = defineOperator("Shape", {
  attributes: { start: int(0), end: maybe(int()) },
  inputs: [data],
  types: () => ["int64"],
  shapes: ([x], { start, end }) => [[x.dims.slice(start, end).length]],
  measure: (dims, { start, end }) =>
    new Tensor("int64", BigInt64Array.from(dims.slice(start, end), BigInt)),
});

export const Size = defineOperator("Size", {
  inputs: [data],
  types: () => ["int64"],
  shapes: () => [[]],
  measure: (dims) => new Tensor("int64", [sizeOf(dims)], []),
});

export const Identity = defineOperator("Identity", {
  inputs: [input("input", "any value")],
  isAlwaysExpanded: true,
  shapes: sameShape,
  expand: (_, [x]) => [x],
});

/** A rewrite removes it wherever it is known not to be training. */
export const Dropout = defineOperator("Dropout", {
  attributes: { seed: maybe(int()) },
  inputs: [
    data,
    optional("ratio", ALL_DATA_TYPES.filter(isFloat)),
    optional("training_mode", BOOL),
  ],
  outputs: 2,
  isRandom: true,
  types: ([x]) => [x.type, "bool"],
  shapes: ([x]) => [x.dims, x.dims],
});

const reshaping = {
  isReshape: true,
  view: (source: Strided) => [source],
  evaluate: ([x]: readonly [Tensor, ...unknown[]], _: unknown, [dims]: readonly Dims[]) => [
    x.reshape(dims),
  ],
};

function reshapedDims(from: Dims, target: readonly number[], allowsZero: boolean): Dims {
  const describe = () => `${formatDims(from)} cannot be reshaped to ${formatDims(target)}`;
  const dims = target.map((size, axis) => (size === 0 && !allowsZero ? from[axis] : size));
  const free = dims.indexOf(-1);
  const isValid = dims.every((size, axis) => size !== undefined && (axis === free || !(size < 0)));
  check(isValid, describe);
  if (free >= 0) {
    dims[free] = 1;
    // With an empty axis that is kept, the other axes still tell the free size.
    const isKeptEmpty = (axis: number) => from[axis] === 0 && dims[axis] === 0;
    const sizeWithoutEmpty = (sizes: Dims) => sizeOf(sizes.filter((_, axis) => !isKeptEmpty(axis)));
    check(sizeWithoutEmpty(dims) !== 0, describe);
    dims[free] = Math.floor(sizeWithoutEmpty(from) / sizeWithoutEmpty(dims));
  }
  check(!differ(sizeOf(dims), sizeOf(from)), describe);
  return dims;
}

export const Reshape = defineOperator("Reshape", {
  attributes: { allowzero: flag(false) },
  inputs: [data, parameter(input("shape", INDEX))],
  shapes([x, shape], { allowzero }) {
    return [
      shape.constant
        ? reshapedDims(x.dims, numbersOf(shape.constant), allowzero)
        : unknownDims(sizeOf(shape.dims)),
    ];
  },
  ...reshaping,
});

export const Flatten = defineOperator("Flatten", {
  attributes: { axis: int(1) },
  inputs: [data],
  shapes([{ dims }], { axis }) {
    check(
      Math.abs(axis) <= dims.length,
      () => `axis ${axis} is out of range for rank ${dims.length}`,
    );
    return [[sizeOf(dims.slice(0, axis)), sizeOf(dims.slice(axis))]];
  },
  ...reshaping,
});

export const Squeeze = defineOperator("Squeeze", {
  inputs: [data, parameter(optional("axes", INDEX))],
  shapes([{ dims }, axes]) {
    if (!axes || sizeOf(axes.dims) === 0) {
      return [dims.some(Number.isNaN) ? undefined : dims.filter((size) => size !== 1)];
    }
    if (!axes.constant) return [unknownDims(dims.length - sizeOf(axes.dims))];
    const removed = resolveAxes(numbersOf(axes.constant), dims.length);
    check(
      !removed.some((axis) => differ(dims[axis], 1)),
      () => `axes [${removed.join(", ")}] must have size 1`,
    );
    return [dims.filter((_, axis) => !removed.includes(axis))];
  },
  ...reshaping,
});

export const Unsqueeze = defineOperator("Unsqueeze", {
  inputs: [data, parameter(input("axes", INDEX))],
  shapes([{ dims }, axes]) {
    const result = unknownDims(dims.length + sizeOf(axes.dims));
    if (!result || !axes.constant) return [result];
    const added = resolveAxes(numbersOf(axes.constant), result.length);
    let kept = 0;
    return [result.map((_, axis) => (added.includes(axis) ? 1 : dims[kept++]))];
  },
  ...reshaping,
});
