import type { Tensor } from "@sardonyx/core";
import { GlobalLpPool, LpPool, MaxUnpool } from "@sardonyx/core/extra-operators";
import { AveragePool, GlobalAveragePool, GlobalMaxPool, MaxPool } from "@sardonyx/core/operators";
import {
  allAxes,
  check,
  type Dims,
  type Elements,
  elementsOf,
  fromElements,
  generate,
  newElements,
  sizeOf,
  type WindowAxis,
  windowGeometry,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { floatsOf, newFloatTensor, newSums } from "../support/floats.ts";
import { reduceLanes } from "../support/lanes.ts";
import { limitsOf } from "../support/limits.ts";
import { fold, isNewMax, maxOf, meanOf, sumOf } from "../support/statistics.ts";
import { PADDING, planeSizes, tapBlocks } from "../support/taps.ts";

/**
 * Sets each result to what `reduce` makes of its taps, which count from the start of its channel of
 * the input.
 */
function pool(
  results: Elements<number>,
  window: readonly WindowAxis[],
  reduce: (channelStart: number, sources: Int32Array) => number,
): void {
  if (results.length === 0) return;
  const { inputs, outputs, taps } = planeSizes(window);
  const own = newElements("int32", taps) as Int32Array;
  for (const { first, count, sources } of tapBlocks(window)) {
    for (let plane = 0; plane < results.length / outputs; plane++) {
      for (let index = 0; index < count; index++) {
        for (let tap = 0; tap < taps; tap++) own[tap] = sources[tap * count + index];
        results[plane * outputs + first + index] = reduce(plane * inputs, own);
      }
    }
  }
}

/**
 * The flat index of the first maximum of each window, or -1 where it covers nothing but padding.
 */
function findMaxima(x: Tensor, window: readonly WindowAxis[], size: number): Float64Array {
  const values = elementsOf<number>(x);
  const positions = newSums(size);
  pool(positions, window, (start, sources) => {
    let best = -1;
    for (const source of sources) {
      if (source >= 0 && (best < 0 || isNewMax(values[start + source], values[best]))) {
        best = start + source;
      }
    }
    return best;
  });
  return positions;
}

/** The flat index that an element has if the spatial axes are stored in reverse order. */
function toColumnMajor(position: number, spatial: Dims): number {
  let rest = position;
  let reversed = 0;
  for (const size of spatial.toReversed()) {
    reversed = reversed * size + (rest % size);
    rest = Math.floor(rest / size);
  }
  return rest * sizeOf(spatial) + reversed;
}

function globalPool(x: Tensor, dims: Dims, reduce: (lane: Elements<number>) => number): Tensor {
  return reduceLanes(x, allAxes(dims.length).slice(2), { type: x.type, dims }, reduce);
}

/**
 * `valueAt` gives each item's value. They are scaled by the largest, so that a high power does not
 * overflow.
 */
function norm(items: Elements<number>, p: number, valueAt = (item: number) => item): number {
  const largest = fold(items, 0, (sofar, item) => Math.max(sofar, Math.abs(valueAt(item))));
  if (largest === 0 || !Number.isFinite(largest)) return largest;
  return largest * sumOf(items, (item) => Math.abs(valueAt(item) / largest) ** p) ** (1 / p);
}

export const poolKernels = [
  kernel(MaxPool, ([x], attributes, [dims, indicesDims]) => {
    const spatial = x.dims.slice(2);
    const positions = findMaxima(
      x,
      windowGeometry(spatial, attributes.kernel_shape, attributes),
      sizeOf(dims),
    );
    const values = elementsOf(x);
    const [least] = limitsOf(x.type);
    const y = generate(x.type, dims, (index) =>
      positions[index] < 0 ? least : values[positions[index]],
    );
    if (!indicesDims) return [y];
    const stored = (position: number) =>
      attributes.storage_order && position >= 0 ? toColumnMajor(position, spatial) : position;
    return [y, generate("int64", dims, (index) => BigInt(stored(positions[index])))];
  }),

  kernel(AveragePool, ([x], attributes, [dims]) => {
    const values = floatsOf(x);
    const means = newElements<number>(x.type, sizeOf(dims));
    pool(
      means,
      windowGeometry(x.dims.slice(2), attributes.kernel_shape, attributes),
      (start, sources) => {
        let sum = 0;
        let count = 0;
        for (const source of sources) {
          if (source >= 0) sum += values[start + source];
          if (source >= 0 || (source === PADDING && attributes.count_include_pad)) count++;
        }
        return count > 0 ? sum / count : 0;
      },
    );
    return [fromElements(x.type, means, dims)];
  }),

  kernel(GlobalAveragePool, ([x], _, [dims]) => [globalPool(x, dims, meanOf)]),
  kernel(GlobalMaxPool, ([x], _, [dims]) => [globalPool(x, dims, maxOf)]),
  kernel(GlobalLpPool, ([x], { p }, [dims]) => [globalPool(x, dims, (lane) => norm(lane, p))]),

  kernel(LpPool, ([x], attributes, [dims]) => {
    const values = floatsOf(x);
    const [y, norms] = newFloatTensor(x.type, dims);
    pool(
      norms,
      windowGeometry(x.dims.slice(2), attributes.kernel_shape, attributes),
      (start, sources) => {
        return norm(sources, attributes.p, (source) => (source < 0 ? 0 : values[start + source]));
      },
    );
    return [y];
  }),

  kernel(MaxUnpool, ([x, indices], _, [dims]) => {
    const targets = elementsOf<bigint>(indices);
    const [y, result] = newFloatTensor(x.type, dims);
    for (const [index, value] of floatsOf(x).entries()) {
      const target = Number(targets[index]);
      check(
        target >= 0 && target < y.size,
        () => `index ${targets[index]} is out of range for ${y.size} outputs`,
      );
      result[target] = value;
    }
    return [y];
  }),
];
