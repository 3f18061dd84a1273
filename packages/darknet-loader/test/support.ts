import { expect } from "bun:test";
import { Tensor } from "@sardonyx/core";
import { loadDarknet } from "@sardonyx/darknet-loader";
import { runGraph } from "../../onnx-loader/test/support.ts";

export { expectError } from "../../onnx-loader/test/support.ts";

/** Every run has two images, since the batch is dynamic. */
export const BATCH = 2;

export const range = (count) => Array.from({ length: count }, (_, index) => index);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const sigmoid = (x) => 1 / (1 + Math.exp(-x));

/** Repeatable values from -1 to 1. */
export const noise = (count, seed = 0) =>
  range(count).map((at) => Math.fround(Math.sin(seed * 71 + at * at * 0.37 + 1)));

/** A space stands for a line break. */
export function cfgOf([channels, height, width], layers) {
  return `[net] channels=${channels} height=${height} width=${width} ${layers}`
    .trim()
    .split(/\s+/)
    .join("\n");
}

/** The default header is that of current files: version 0.2.5, and 64 bits of images seen. */
export function weightsOf(values, header = [0, 2, 5, 0, 0]) {
  return new Uint8Array([
    ...new Uint8Array(new Int32Array(header).buffer),
    ...new Uint8Array(new Float32Array(values).buffer),
  ]);
}

/**
 * A batch of images from `pixel(image, channel, row, column)`. `at` reads one, and is undefined
 * outside.
 */
export function images([channels, height, width], pixel) {
  const data = range(BATCH).flatMap((n) =>
    range(channels).flatMap((c) =>
      range(height).flatMap((y) => range(width).map((x) => pixel(n, c, y, x))),
    ),
  );
  const at = (n, c, y, x) => {
    const isInside = c >= 0 && c < channels && y >= 0 && y < height && x >= 0 && x < width;
    return isInside ? data[((n * channels + c) * height + y) * width + x] : undefined;
  };
  return { dims: [BATCH, channels, height, width], data, at };
}

export function noisyImages(shape, scale = 1) {
  const values = noise(BATCH * shape[0] * shape[1] * shape[2], 9);
  return images(shape, () => Math.fround(scale * values.pop()));
}

/** Fails on any warning, unless the options ask for them. */
export async function run(input, layers, weights = [], { header, ...options } = {}) {
  const onWarning = (message) => expect.unreachable(message);
  const cfg = cfgOf(input.dims.slice(1), layers);
  const model = await loadDarknet(cfg, weightsOf(weights, header), { onWarning, ...options });
  return runGraph(model, { input: new Tensor("float32", input.data, input.dims) });
}

export function expectValues(actual, { dims, data }) {
  expect(actual.dims).toEqual(dims);
  expect(Array.from(actual.data, Number)).toEqual(data.map((value) => expect.closeTo(value, 4)));
}
