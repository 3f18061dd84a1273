// imageToTensor's arithmetic, one value at a time, and random cases to hold the fast loops against
// it.
import { deepStrictEqual } from "node:assert";
import { cast } from "@sardonyx/core/plugin";
import * as fc from "fast-check";
import { Tensor } from "sardonyx";
import { imageToTensor } from "sardonyx/image";
import { framePicture } from "../../src/image/frame.ts";
import { CHOICES, resolveOptions } from "../../src/image/options.ts";

const cubic = (d) => (d < 1 ? (1.5 * d - 2.5) * d ** 2 + 1 : ((2.5 - 0.5 * d) * d - 4) * d + 2);

function mix(position, { original, scaled, start }, filter, read) {
  const centre = ((position - start + 0.5) * original) / scaled;
  if (filter === "nearest") return read(Math.floor(centre));
  const [radius, weigh] = filter === "bilinear" ? [1, (d) => 1 - d] : [2, cubic];
  const widening = Math.max(1, original / scaled);
  const first = Math.max(0, Math.round(centre - radius * widening));
  const length = Math.min(original, Math.round(centre + radius * widening)) - first;
  const weights = Array.from({ length }, (_, tap) =>
    weigh(Math.abs(first + tap + 0.5 - centre) / widening),
  );
  const total = weights.reduce((sum, weight) => sum + weight);
  return Math.fround(
    weights.reduce((sum, weight, tap) => sum + (weight / total) * read(first + tap), 0),
  );
}

function plainly(picture, options) {
  const settings = resolveOptions(options);
  const { filter, channels, layout, type, range, mean, std, background, padding } = settings;
  const { x, y } = framePicture(picture, settings);
  const depth = picture.data.length / picture.width / picture.height;
  const flat = (column, row, colour) => {
    const at = (row * picture.width + column) * depth;
    const opacity = depth === 4 ? picture.data[at + 3] / 255 : 1;
    return Math.fround(picture.data[at + colour] * opacity + background[colour] * (1 - opacity));
  };
  const isBar = (position, { start, scaled }) => position < start || position >= start + scaled;
  const [area, count] = [x.size * y.size, mean.length];
  const values = new Float32Array(area * count);
  for (let pixel = 0; pixel < area; pixel++) {
    const [column, row] = [pixel % x.size, Math.floor(pixel / x.size)];
    const [r, g, b] = [0, 1, 2].map((colour) =>
      isBar(column, x) || isBar(row, y)
        ? Math.fround(padding[colour])
        : mix(row, y, filter, (down) =>
            mix(column, x, filter, (across) => flat(across, down, colour)),
          ),
    );
    const levels = { rgb: [r, g, b], bgr: [b, g, r], grey: [0.299 * r + 0.587 * g + 0.114 * b] }[
      channels
    ];
    for (const [channel, level] of levels.entries()) {
      values[layout === "nchw" ? channel * area + pixel : pixel * count + channel] =
        ((Math.min(Math.max(level, 0), 255) * range) / 255 - mean[channel]) / std[channel];
    }
  }
  return type === "uint8"
    ? new Tensor(new Uint8ClampedArray(values))
    : cast(new Tensor(values), type);
}

const side = fc.integer({ min: 1, max: 30 });
const pictures = fc.tuple(side, side, fc.constantFrom(3, 4)).chain(([width, height, depth]) => {
  const length = width * height * depth;
  return fc.uint8Array({ minLength: length, maxLength: length }).map((bytes) => ({
    width,
    height,
    // Half of the bytes are 255, so that opaque pixels meet others.
    data: bytes.map((byte) => (byte % 2 ? 255 : byte)),
  }));
});
const options = fc.record({
  ...Object.fromEntries(
    Object.entries(CHOICES).map(([name, choices]) => [name, fc.constantFrom(...choices)]),
  ),
  width: fc.option(side, { nil: undefined }),
  height: side,
  // The extremes reach float16's subnormals and infinities, and both of uint8's limits.
  range: fc.constantFrom(undefined, 1e-5, 600, 1e5),
  mean: fc.constantFrom(0, 0.485, 127),
  std: fc.constantFrom(1, 0.229, -2),
  background: fc.constant([1.3, 200, 7]),
  padding: fc.constant([0.1, 300, 9]),
});

export function compareWithPlainResize() {
  const property = fc.asyncProperty(pictures, options, async (picture, given) => {
    deepStrictEqual(
      (await imageToTensor(picture, given)).tensor.data,
      plainly(picture, given).data,
    );
  });
  return fc.assert(property, { numRuns: 300, seed: 1 });
}
