import { newElements } from "@sardonyx/core/plugin";
import type { Frame, Span } from "./frame.ts";
import type { Settings } from "./options.ts";
import { type Picture, RGBA } from "./picture.ts";

export const RGB = 3;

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

/** The run of the picture's pixels that makes one of the tensor's. */
interface Taps {
  readonly position: number;
  readonly first: number;
  readonly weights: readonly number[];
}

function tapsAt(position: number, { original, scaled, start }: Span, filter: Settings["filter"]): Taps {
  const centre = ((position - start + 0.5) * original) / scaled;
  if (filter === "nearest") return { position, first: Math.floor(centre), weights: [1] };
  const { radius, weigh } = FILTERS[filter];
  // Shrinking widens the filter, so that every pixel counts and fine patterns do not alias.
  const widening = Math.max(1, original / scaled);
  const first = Math.max(0, Math.round(centre - radius * widening));
  const end = Math.min(original, Math.round(centre + radius * widening));
  const weights = Array.from({ length: end - first }, (_, tap) =>
    weigh(Math.abs(first + tap + 0.5 - centre) / widening),
  );
  const total = weights.reduce((sum, weight) => sum + weight);
  return { position, first, weights: weights.map((weight) => weight / total) };
}

/** For each of the tensor's pixels that the picture covers. */
function tapsAlong(span: Span, filter: Settings["filter"]): Taps[] {
  const length = Math.min(span.size, span.scaled);
  return Array.from({ length }, (_, index) => tapsAt(Math.max(0, span.start) + index, span, filter));
}

/** Mixes pixels that lie `stride` values apart, from `from` on. */
function mix(source: Float32Array, from: number, stride: number, taps: Taps, target: Float32Array, to: number): void {
  const { first, weights } = taps;
  for (let channel = 0; channel < RGB; channel++) {
    let sum = 0;
    for (let tap = 0; tap < weights.length; tap++)
      sum += weights[tap] * source[from + (first + tap) * stride + channel];
    target[to + channel] = sum;
  }
}

/** Transparency goes before resizing, so that the colours of invisible pixels do not bleed. */
function flattenRow({ data, width }: Picture, row: number, background: readonly number[], target: Float32Array): void {
  for (let column = 0, from = row * width * RGBA; column < width; column++, from += RGBA) {
    const opacity = data[from + 3] / 255;
    for (let channel = 0; channel < RGB; channel++) {
      target[column * RGB + channel] = data[from + channel] * opacity + background[channel] * (1 - opacity);
    }
  }
}

export function newValues(size: number): Float32Array {
  return newElements("float32", size) as Float32Array;
}

/** The frame's pixels, as red, green and blue from 0 to 255, unrounded. */
export function resample(picture: Picture, { x, y }: Frame, { filter, background, padding }: Settings): Float32Array {
  const rowLength = x.size * RGB;
  const resized = newValues(y.size * rowLength);
  for (let index = 0; index < resized.length; index++) resized[index] = padding[index % RGB];

  const columns = tapsAlong(x, filter);
  const flattened = newValues(picture.width * RGB);
  const narrowed = newValues(picture.height * rowLength);
  for (let row = 0; row < picture.height; row++) {
    flattenRow(picture, row, background, flattened);
    for (const taps of columns) mix(flattened, 0, RGB, taps, narrowed, row * rowLength + taps.position * RGB);
  }
  for (const taps of tapsAlong(y, filter)) {
    for (const { position } of columns) {
      mix(narrowed, position * RGB, rowLength, taps, resized, taps.position * rowLength + position * RGB);
    }
  }
  return resized;
}
