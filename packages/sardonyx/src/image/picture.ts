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
