import { invalid } from "../invalid.ts";

export interface Size {
  readonly width: number;
  readonly height: number;
}

/** Red, green, blue and alpha bytes, row by row. An `ImageData` is one. */
export interface Picture extends Size {
  readonly data: Uint8Array | Uint8ClampedArray;
}

export type Box = readonly [left: number, top: number, right: number, bottom: number];

export const RGBA = 4;

/** A few bytes of header can claim any size, so decoders stop here. */
export const MOST_MEGAPIXELS = 120;

export function clamp(value: number, low: number, high: number): number {
  return Math.min(Math.max(value, low), high);
}

export function checkPicture({ width, height, data }: Picture): Picture {
  const isWhole = Number.isInteger(width) && Number.isInteger(height) && width > 0 && height > 0;
  if (isWhole && data.BYTES_PER_ELEMENT === 1 && data.length === width * height * RGBA) return { width, height, data };
  throw invalid(`A ${width}x${height} picture needs 4 bytes (RGBA) for each pixel, but has ${data.length} values.`);
}
