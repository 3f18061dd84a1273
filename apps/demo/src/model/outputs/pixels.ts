// Draws tensors as pictures.
import { stridesOf } from "@sardonyx/core/plugin";
import { pictureAxes } from "../guesses.ts";
import type { Output } from "./detections.ts";

/** From the lowest value to the highest: onyx, sard, white. */
const HEAT = [
  [24, 16, 15],
  [150, 36, 24],
  [240, 110, 56],
  [255, 238, 218],
];
const MOST_ROWS = 128;
const MOST_COLUMNS = 512;

/** The lowest and highest of the finite values. */
export function rangeOf(values: Float64Array): [low: number, high: number] {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (!Number.isFinite(value)) continue;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return [low, high];
}

function draw(
  width: number,
  height: number,
  levelAt: (x: number, y: number, channel: number) => number,
): ImageData {
  const image = new ImageData(width, height);
  image.data.fill(255);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      for (let channel = 0; channel < 3; channel++) {
        image.data[4 * (y * width + x) + channel] = levelAt(x, y, channel);
      }
    }
  }
  return image;
}

/**
 * The first picture of an output that has a picture's dims. Black is 0 and white is 1, or further
 * if need be.
 */
export function drawImage({ dims, values }: Output): ImageData | undefined {
  const axes = pictureAxes(dims);
  if (!axes) return undefined;
  const [lowest, highest] = rangeOf(values);
  const [low, high] = [Math.min(lowest, 0), Math.max(highest, 1)];
  const strides = stridesOf(dims);
  const channelStride = dims[axes.channels] === 1 ? 0 : strides[axes.channels];
  return draw(dims[axes.width], dims[axes.height], (x, y, channel) => {
    const value =
      values[x * strides[axes.width] + y * strides[axes.height] + channel * channelStride];
    return (255 * (value - low)) / (high - low);
  });
}

/** The last axis runs across. A large tensor is sampled evenly. */
export function drawHeatmap({ dims, values }: Output): ImageData {
  const columns = dims.findLast((size) => size > 1) ?? 1;
  const rows = values.length / columns;
  const [width, height] = [Math.min(columns, MOST_COLUMNS), Math.min(rows, MOST_ROWS)];
  const [low, high] = rangeOf(values);
  return draw(width, height, (x, y, channel) => {
    const value =
      values[Math.floor((y * rows) / height) * columns + Math.floor((x * columns) / width)];
    const heat = Math.max(0, Math.min((value - low) / (high - low) || 0, 1)) * (HEAT.length - 1);
    const [below, above] = [HEAT[Math.floor(heat)][channel], HEAT[Math.ceil(heat)][channel]];
    return below + (above - below) * (heat % 1);
  });
}
