import type { Span } from "./frame.ts";
import type { Settings } from "./options.ts";

/** Pillow's filters, with which most models are trained. */
const FILTERS = {
  bilinear: { radius: 1, weigh: (distance: number) => 1 - distance },
  bicubic: {
    radius: 2,
    weigh: (distance: number) =>
      distance < 1
        ? (1.5 * distance - 2.5) * distance ** 2 + 1
        : ((2.5 - 0.5 * distance) * distance - 4) * distance + 2,
  },
};

/**
 * How the tensor's pixels along one axis, as far as the picture covers them, are made from the
 * picture's.
 */
export interface Taps {
  /**
   * The positions in the picture that count, in order. A crop and the nearest filter leave some
   * out.
   */
  readonly sources: Int32Array;
  /**
   * Two numbers for each of the tensor's pixels: the first of its sources, as an index into them,
   * and their count.
   */
  readonly runs: Int32Array;
  /** The weights of one run after another. */
  readonly weights: Float64Array;
  readonly longestRun: number;
}

export function coveredBy({ size, scaled }: Span): number {
  return Math.min(size, scaled);
}

function centreOf(index: number, { original, scaled, start }: Span): number {
  return ((index + Math.max(0, -start) + 0.5) * original) / scaled;
}

function pick(span: Span): Taps {
  const sources = new Int32Array(coveredBy(span));
  const runs = new Int32Array(2 * sources.length).fill(1);
  for (let index = 0; index < sources.length; index++) {
    sources[index] = Math.floor(centreOf(index, span));
    runs[2 * index] = index;
  }
  return { sources, runs, weights: new Float64Array(sources.length).fill(1), longestRun: 1 };
}

export function tapsAlong(span: Span, filter: Settings["filter"]): Taps {
  const { original, scaled } = span;
  // At the same size, every filter gives all the weight to one pixel.
  if (filter === "nearest" || original === scaled) return pick(span);
  const { radius, weigh } = FILTERS[filter];
  // Shrinking widens the filter, so that every pixel counts and fine patterns do not alias.
  const widening = Math.max(1, original / scaled);
  const reach = radius * widening;
  const length = coveredBy(span);
  const longestRun = Math.min(original, Math.ceil(2 * reach) + 1);
  const runs = new Int32Array(2 * length);
  const weights = new Float64Array(length * longestRun);
  const origin = Math.max(0, Math.round(centreOf(0, span) - reach));
  let end = origin;
  for (let index = 0, at = 0; index < length; index++) {
    const centre = centreOf(index, span);
    const first = Math.max(0, Math.round(centre - reach));
    end = Math.min(original, Math.round(centre + reach));
    const count = end - first;
    let total = 0;
    for (let tap = 0; tap < count; tap++) {
      weights[at + tap] = weigh(Math.abs(first + tap + 0.5 - centre) / widening);
      total += weights[at + tap];
    }
    for (let tap = 0; tap < count; tap++) weights[at++] /= total;
    runs[2 * index] = first - origin;
    runs[2 * index + 1] = count;
  }
  const sources = new Int32Array(end - origin);
  for (let index = 0; index < sources.length; index++) sources[index] = origin + index;
  return { sources, runs, weights, longestRun };
}
