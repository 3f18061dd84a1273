import { invalid } from "../invalid.ts";

export interface Detection {
  /** Left, top, right and bottom, in any unit. */
  readonly box: ArrayLike<number>;
  readonly score: number;
  /** Only detections with the same label suppress one another. */
  readonly label?: number | string;
}

export interface SuppressionOptions {
  /** A box goes if its intersection over union with a better one is above this. Left out: 0.5. */
  readonly iouThreshold?: number;
  /** A box goes if its score is below this. */
  readonly scoreThreshold?: number;
  /** The most boxes to keep. */
  readonly limit?: number;
}

function area(left: number, top: number, right: number, bottom: number): number {
  return Math.max(0, right - left) * Math.max(0, bottom - top);
}

function intersectionOverUnion(a: ArrayLike<number>, b: ArrayLike<number>): number {
  const shared = area(
    Math.max(a[0], b[0]),
    Math.max(a[1], b[1]),
    Math.min(a[2], b[2]),
    Math.min(a[3], b[3]),
  );
  return shared && shared / (area(a[0], a[1], a[2], a[3]) + area(b[0], b[1], b[2], b[3]) - shared);
}

/** Keeps the best of each group of overlapping detections, best first. */
export function nonMaxSuppression<D extends Detection>(
  detections: readonly D[],
  { iouThreshold = 0.5, scoreThreshold = -Infinity, limit = Infinity }: SuppressionOptions = {},
): D[] {
  if (!(iouThreshold >= 0 && iouThreshold <= 1)) {
    throw invalid(`Option "iouThreshold" must be from 0 to 1, not ${iouThreshold}.`);
  }
  const candidates = detections
    .filter(({ score }) => score >= scoreThreshold)
    .sort((a, b) => b.score - a.score);
  const kept: D[] = [];
  for (const candidate of candidates) {
    if (kept.length >= limit) break;
    const hides = ({ box, label }: D) =>
      label === candidate.label && intersectionOverUnion(box, candidate.box) > iouThreshold;
    if (!kept.some(hides)) kept.push(candidate);
  }
  return kept;
}
