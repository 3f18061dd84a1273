import { Tensor } from "@sardonyx/core";
import { Compress, NonZero, Unique } from "@sardonyx/core/extra-operators";
import {
  check,
  elementsOf,
  generate,
  newElements,
  resolveAxis,
  sizeOf,
  stridesOf,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { compareElements } from "../support/order.ts";

/** A tensor as its slices along an axis. Without an axis, each element is a slice. */
function slicesOf(x: Tensor, givenAxis: number | undefined) {
  const dims = givenAxis === undefined ? [x.size] : x.dims;
  const axis = resolveAxis(givenAxis ?? 0, dims.length);
  const [count, inner] = [dims[axis], sizeOf(dims, axis + 1)];
  const values = elementsOf(x);
  const at = (slice: number, outer: number, offset: number) =>
    values[(outer * count + slice) * inner + offset];
  return {
    count,
    size: sizeOf(dims, 0, axis) * inner,
    element: (slice: number, index: number) => at(slice, Math.floor(index / inner), index % inner),
    pick: (picks: ArrayLike<number>) =>
      generate(x.type, dims.with(axis, picks.length), (index) => {
        const row = Math.floor(index / inner);
        return at(picks[row % picks.length], Math.floor(row / picks.length), index % inner);
      }),
  };
}

function nonZeroPositions(x: Tensor): Uint32Array {
  const values = elementsOf(x);
  const [zero] = newElements(x.type, 1);
  const positions = newElements("uint32", x.size) as Uint32Array;
  let count = 0;
  for (let index = 0; index < values.length; index++) {
    if (values[index] !== zero) positions[count++] = index;
  }
  return positions.subarray(0, count);
}

function unique(x: Tensor, axis: number | undefined, isSorted: boolean): Tensor[] {
  const { count, size, element, pick } = slicesOf(x, axis);
  const compare = (a: number, b: number) => {
    let order = 0;
    for (let index = 0; index < size && order === 0; index++) {
      order = compareElements(element(a, index), element(b, index));
    }
    return order;
  };
  const ascending = (generate("uint32", [count], (index) => index).data as Uint32Array).sort(
    compare,
  );

  // Each group is a run of `ascending`. The sort is stable, so it starts with the first occurrence.
  const groups: { start: number; length: number }[] = [];
  for (let start = 0, end = 1; start < count; end++) {
    if (end < count && compare(ascending[start], ascending[end]) === 0) continue;
    groups.push({ start, length: end - start });
    start = end;
  }
  if (!isSorted) groups.sort((a, b) => ascending[a.start] - ascending[b.start]);

  const inverse = newElements("int64", count) as BigInt64Array;
  for (const [group, { start, length }] of groups.entries()) {
    for (let index = start; index < start + length; index++) {
      inverse[ascending[index]] = BigInt(group);
    }
  }
  const firsts = groups.map(({ start }) => ascending[start]);
  const counts = groups.map(({ length }) => length);
  return [
    pick(firsts),
    new Tensor("int64", firsts),
    new Tensor("int64", inverse),
    new Tensor("int64", counts),
  ];
}

export const searchKernels = [
  kernel(NonZero, ([x]) => {
    const positions = nonZeroPositions(x);
    const strides = stridesOf(x.dims);
    const coordinate = (index: number) => {
      const axis = Math.floor(index / positions.length);
      return BigInt(Math.floor(positions[index % positions.length] / strides[axis]) % x.dims[axis]);
    };
    return [generate("int64", [x.dims.length, positions.length], coordinate)];
  }),

  kernel(Compress, ([x, condition], { axis }) => {
    const { count, pick } = slicesOf(x, axis);
    const picks = nonZeroPositions(condition);
    const beyond = picks.find((index) => index >= count);
    check(
      beyond === undefined,
      () => `condition selects entry ${beyond}, which is out of range for ${count} entries`,
    );
    return [pick(picks)];
  }),

  kernel(Unique, ([x], { axis, sorted }) => unique(x, axis, sorted)),
];
