import type { Settings } from "./options.ts";
import { type Box, clamp, type Size } from "./picture.ts";

/** How one axis of a picture lies in the tensor. */
export interface Span {
  /** In the picture's pixels. */
  readonly original: number;
  /** The tensor's size. */
  readonly size: number;
  /** The picture's size once resized: more than `size` after a crop, and less in a letterbox. */
  readonly scaled: number;
  /** Where the resized picture starts. It is negative after a crop. */
  readonly start: number;
}

export interface Frame {
  readonly x: Span;
  readonly y: Span;
}

function scaleSide(side: number, scale: number): number {
  return Math.max(1, Math.round(side * scale));
}

export function framePicture(picture: Size, { width, height, fit }: Settings): Frame {
  const scaleX = width && width / picture.width;
  const scaleY = height && height / picture.height;
  const scale =
    scaleX && scaleY
      ? (fit === "crop" ? Math.max : Math.min)(scaleX, scaleY)
      : (scaleX ?? scaleY ?? 1);
  const span = (original: number, size = scaleSide(original, scale)): Span => {
    const scaled = fit === "stretch" ? size : scaleSide(original, scale);
    return { original, size, scaled, start: Math.trunc((size - scaled) / 2) };
  };
  return { x: span(picture.width, width), y: span(picture.height, height) };
}

export function boxInPicture({ x, y }: Frame, box: ArrayLike<number>, normalised: boolean): Box {
  const locate = (position: number, { original, size, scaled, start }: Span) => {
    const inTensor = normalised ? position * size : position;
    return clamp(((inTensor - start) * original) / scaled, 0, original);
  };
  return [locate(box[0], x), locate(box[1], y), locate(box[2], x), locate(box[3], y)];
}
