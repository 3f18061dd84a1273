import { invalid } from "../invalid.ts";

export interface Size {
  readonly width: number;
  readonly height: number;
}

/** Red, green, blue and perhaps alpha bytes, row by row. An `ImageData` is one. */
export interface Picture extends Size {
  readonly data: Uint8Array | Uint8ClampedArray;
}

export type Box = readonly [left: number, top: number, right: number, bottom: number];

export const RGB = 3;
export const RGBA = 4;

/** A few bytes of header can claim any size, so decoders stop here. */
export const MOST_MEGAPIXELS = 120;

export function clamp(value: number, low: number, high: number): number {
  return Math.min(Math.max(value, low), high);
}

/** `depths` are the bytes that a pixel may have. */
export function checkPicture({ width, height, data }: Picture, depths = [RGBA]): Picture {
  const isWhole = Number.isInteger(width) && Number.isInteger(height) && width > 0 && height > 0;
  const isFull = depths.some((depth) => data?.length === width * height * depth);
  if (isWhole && isFull && data.BYTES_PER_ELEMENT === 1) return { width, height, data };
  const needs = depths.map((depth) => `${depth} bytes (${"RGBA".slice(0, depth)})`).join(" or ");
  throw invalid(
    `A ${width}x${height} picture needs ${needs} for each pixel, but has ${describeArray(data)}.`,
  );
}

/** Unlike `instanceof`, this also knows the arrays of other realms. */
export function kindOfArray(array: unknown): string {
  return Object.prototype.toString.call(array).slice("[object ".length, -1);
}

export function describeArray(array: ArrayLike<number>): string {
  return array?.length === undefined
    ? kindOfArray(array)
    : `${kindOfArray(array)}(${array.length})`;
}
