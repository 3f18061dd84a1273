import { newElements } from "@sardonyx/core/plugin";
import type { Frame } from "./frame.ts";
import { resolveOptions, type Settings } from "./options.ts";
import { type Picture, RGB } from "./picture.ts";
import { writePicture } from "./write-picture.ts";

export { RGB };

/** The frame's pixels, as red, green and blue from 0 to 255, unrounded. */
export function resample(
  picture: Picture,
  frame: Frame,
  { filter, background, padding }: Settings,
): Float32Array {
  const pixels = newElements("float32", frame.x.size * frame.y.size * RGB) as Float32Array;
  writePicture(
    picture,
    frame,
    resolveOptions({ filter, background, padding, layout: "nhwc", range: 255 }),
    pixels,
  );
  return pixels;
}
