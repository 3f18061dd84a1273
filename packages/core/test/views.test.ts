import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { tryReshape } from "../src/lowering/view.ts";

const storage = {};
const viewOf = (dims, strides, offset = 0) => ({ type: "float32", storage, dims, strides, offset });

/** Where each element lies, in row-major order. */
function addressesOf({ dims, strides, offset }) {
  let addresses = [offset];
  for (const [axis, size] of dims.entries()) {
    addresses = addresses.flatMap((start) =>
      Array.from({ length: size }, (_, index) => start + index * strides[axis]),
    );
  }
  return addresses;
}

/**
 * The only strides that could do are the distances from the first element to its neighbour on each
 * axis.
 */
function canReshape(addresses, dims) {
  const strides = dims.map((size, axis) => {
    const step = dims.slice(axis + 1).reduce((product, inner) => product * inner, 1);
    return size === 1 ? 0 : addresses[step] - addresses[0];
  });
  return addressesOf({ dims, strides, offset: addresses[0] }).every(
    (address, at) => address === addresses[at],
  );
}

test.each([
  ["regroups dense axes", viewOf([2, 6], [6, 1]), [3, 4], [4, 1]],
  ["splits an axis of a transpose", viewOf([6, 2], [1, 6]), [2, 3, 2], [3, 1, 6]],
  [
    "joins the rows and columns of a channels-last image",
    viewOf([3, 2, 4], [1, 12, 3]),
    [3, 8],
    [1, 3],
  ],
  ["joins reversed axes", viewOf([2, 3], [-3, -1], 5), [6], [-1]],
  ["joins broadcast axes", viewOf([2, 3, 4], [0, 0, 1]), [6, 4], [0, 1]],
  ["ignores the stride of an axis of 1", viewOf([2, 1, 3], [3, 99, 1], 7), [6], [1]],
  ["makes a scalar", viewOf([1, 1], [5, 9], 3), [], []],
])("it %s", (_, view, dims, strides) => {
  expect(tryReshape(view, dims)).toEqual({ ...view, dims, strides });
});

test.each([
  ["a transpose", viewOf([3, 2], [1, 3])],
  ["rows with gaps", viewOf([2, 3], [4, 1])],
  ["a repeated row", viewOf([2, 3], [0, 1])],
])("it cannot flatten %s", (_, view) => {
  expect(tryReshape(view, [6])).toBeUndefined();
});

test("an empty view takes any empty dims", () => {
  expect(tryReshape(viewOf([0, 3], [1, 7]), [5, 0]).dims).toEqual([5, 0]);
});

test("it keeps every element in its place, and gives up only where no strides would do", () => {
  const axis = fc.record({
    size: fc.constantFrom(1, 2, 3, 4, 6),
    step: fc.constantFrom(1, 1, 1, 1, 2, -1, 0),
  });
  const outcomes = new Set();
  const holds = fc.property(
    fc.array(axis, { maxLength: 4 }),
    fc.array(fc.nat(6), { maxLength: 4 }),
    (axes, wishes) => {
      const view = viewOf([], [], 1000);
      let rest = 1;
      for (const { size, step } of axes) {
        view.dims.unshift(size);
        view.strides.unshift(rest * step);
        rest *= size;
      }
      const dims = [];
      for (const wish of wishes) {
        if (rest % wish !== 0) continue;
        dims.push(wish);
        rest /= wish;
      }
      dims.push(rest);

      const reshaped = tryReshape(view, dims);
      outcomes.add(reshaped !== undefined);
      if (reshaped) expect(addressesOf(reshaped)).toEqual(addressesOf(view));
      else expect(canReshape(addressesOf(view), dims)).toBe(false);
    },
  );
  fc.assert(holds, { seed: 1, numRuns: 1000 });
  expect(outcomes.size).toBe(2);
});
