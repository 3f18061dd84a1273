import { TopK, Trilu } from "@sardonyx/core/operators";
import {
  type Elements,
  elementsOf,
  fromElements,
  generate,
  newElements,
  numbersOf,
  resolveAxis,
  sizeOf,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { laneReader, laneWalker } from "../support/lanes.ts";
import { compareElements } from "../support/order.ts";

/**
 * The indices of the `count` best elements, best first. It sorts only those that beat the last of
 * the best so far.
 */
function findBest(lane: Elements, count: number, largest: boolean): number[] {
  const compare = (a: number, b: number) =>
    (largest ? -1 : 1) * compareElements(lane[a], lane[b]) || a - b;
  let candidates: number[] = [];
  let lastOfBest = -1;
  for (let index = 0; index < lane.length; index++) {
    if (lastOfBest >= 0 && compare(index, lastOfBest) > 0) continue;
    if (candidates.push(index) < 2 * count) continue;
    candidates = candidates.sort(compare).slice(0, count);
    lastOfBest = candidates[count - 1];
  }
  return candidates.sort(compare).slice(0, count);
}

export const selectionKernels = [
  kernel(TopK, ([x], attributes, [dims]) => {
    const axis = resolveAxis(attributes.axis, dims.length);
    const values = newElements(x.type, sizeOf(dims));
    const indices = newElements("int64", sizeOf(dims));
    const nextLane = laneReader(x, [axis]);
    const nextPosition = laneWalker(dims, [axis]);
    for (let done = 0; done < values.length; done += dims[axis]) {
      const lane = nextLane();
      for (const index of findBest(lane, dims[axis], attributes.largest)) {
        const position = nextPosition();
        values[position] = lane[index];
        indices[position] = BigInt(index);
      }
    }
    return [fromElements(x.type, values, dims), fromElements("int64", indices, dims)];
  }),

  kernel(Trilu, ([x, k], { upper }) => {
    const [rows, columns] = x.dims.slice(-2);
    const edge = k ? numbersOf(k)[0] : 0;
    const values = elementsOf(x);
    const [zero] = newElements(x.type, 1);
    const pick = (index: number) => {
      const diagonal = (index % columns) - (Math.floor(index / columns) % rows);
      return (upper ? diagonal >= edge : diagonal <= edge) ? values[index] : zero;
    };
    return [generate(x.type, x.dims, pick)];
  }),
];
