import { Tensor } from "@sardonyx/core";
import { NonMaxSuppression } from "@sardonyx/core/extra-operators";
import { check, numbersOf } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { type Floats, floatsOf } from "../support/floats.ts";

// Overlaps are computed in float32, so that one that equals the threshold there is not above it
// here.
const { fround } = Math;

/** A box's lower and upper bounds on its two axes. */
interface Box {
  readonly top: number;
  readonly left: number;
  readonly bottom: number;
  readonly right: number;
  readonly area: number;
}

function boxAt(boxes: Floats, index: number, isCentred: boolean): Box {
  const boundsOn = (axis: number) => {
    const [a, b] = [boxes[4 * index + axis], boxes[4 * index + axis + 2]];
    return isCentred ? [fround(a - b / 2), fround(a + b / 2)] : [Math.min(a, b), Math.max(a, b)];
  };
  const [[top, bottom], [left, right]] = [boundsOn(0), boundsOn(1)];
  return { top, left, bottom, right, area: fround(fround(bottom - top) * fround(right - left)) };
}

function overlap(a: Box, b: Box): number {
  const height = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
  const width = Math.min(a.right, b.right) - Math.max(a.left, b.left);
  if (!(height > 0 && width > 0)) return 0;
  const shared = fround(fround(height) * fround(width));
  return fround(shared / fround(fround(a.area + b.area) - shared));
}

/**
 * Yields candidates from the best score down, and equal ones in order. It is a heap, since few are
 * usually needed.
 */
function* bestFirst(heap: number[], scores: Floats): Generator<number> {
  const beats = (a: number, b: number) =>
    scores[a] > scores[b] || (scores[a] === scores[b] && a < b);
  const sink = (candidate: number, from: number) => {
    let place = from;
    for (let child = 2 * place + 1; child < heap.length; child = 2 * place + 1) {
      if (child + 1 < heap.length && beats(heap[child + 1], heap[child])) child++;
      if (beats(candidate, heap[child])) break;
      heap[place] = heap[child];
      place = child;
    }
    heap[place] = candidate;
  };
  for (let place = (heap.length >> 1) - 1; place >= 0; place--) sink(heap[place], place);
  while (heap.length > 0) {
    yield heap[0];
    const last = heap.pop() as number;
    if (heap.length > 0) sink(last, 0);
  }
}

/** A score that equals the threshold is dropped, as in onnxruntime, and so is NaN. */
function candidatesOf(scores: Floats, threshold: number | undefined): number[] {
  const candidates: number[] = [];
  for (let index = 0; index < scores.length; index++) {
    if (threshold === undefined ? !Number.isNaN(scores[index]) : scores[index] > threshold) {
      candidates.push(index);
    }
  }
  return candidates;
}

export const suppressionKernels = [
  kernel(NonMaxSuppression, ([boxes, scores, ...limits], { center_point_box }) => {
    const [most = 0, mostOverlap = 0, leastScore] = limits.map(
      (limit) => limit && numbersOf(limit)[0],
    );
    check(
      mostOverlap >= 0 && mostOverlap <= 1,
      () => `iou_threshold ${mostOverlap} is not from 0 to 1`,
    );
    const [, classes, count] = scores.dims;
    const selected: number[] = [];
    for (let row = 0; most > 0 && row * count < scores.size; row++) {
      const image = Math.floor(row / classes);
      const classScores = floatsOf(scores).subarray(row * count, (row + 1) * count);
      const kept: Box[] = [];
      for (const index of bestFirst(candidatesOf(classScores, leastScore), classScores)) {
        const box = boxAt(floatsOf(boxes), image * count + index, center_point_box);
        if (kept.some((other) => overlap(box, other) > mostOverlap)) continue;
        selected.push(image, row % classes, index);
        if (kept.push(box) === most) break;
      }
    }
    return [new Tensor("int64", selected, [selected.length / 3, 3])];
  }),
];
