import type { Dims } from "@sardonyx/core/plugin";
import { computed, fed, list, type Row, row, scalar, weights } from "../row.ts";

interface Shape {
  readonly stride?: number;
  readonly dilation?: number;
  readonly group?: number;
}

type Layer = readonly [input: Dims, filters: Dims, shape?: Shape];

/**
 * The attributes of a window that is padded by half its reach, and a remark with what is not the
 * default.
 */
function sliding(kernel: Dims, { stride = 1, dilation = 1, group }: Shape = {}) {
  const half = kernel.map((size) =>
    size === stride ? 0 : Math.floor(((size - 1) * dilation) / 2),
  );
  const attributes = {
    kernel_shape: kernel,
    pads: [...half, ...half],
    strides: kernel.map(() => stride),
    ...(dilation > 1 && { dilations: kernel.map(() => dilation) }),
    ...(group && { group }),
  };
  const unusual = Object.entries({ stride, dilation, group }).filter(([, value = 1]) => value > 1);
  return { attributes, remark: unusual.map(([name, value]) => `${name}=${value}`).join(" ") };
}

function layer(
  operator: string,
  inputs: Row["inputs"],
  [, filters, shape]: Layer,
  tolerance?: number,
): Row {
  const { attributes, remark } = sliding(filters.slice(2), shape);
  return row(operator, inputs, attributes, { remark, tolerance });
}

// biome-ignore format: a table
const CONVOLUTIONS: readonly Layer[] = [
  [[1, 64, 28, 28], [64, 64, 3, 3]],
  [[1, 64, 28, 28], [64, 64, 3, 3], { stride: 2 }],
  [[1, 64, 28, 28], [64, 64, 3, 3], { dilation: 4 }],
  [[1, 64, 28, 28], [64, 64, 1, 7]],
  [[1, 256, 28, 28], [64, 256, 1, 1]],
  [[1, 256, 28, 28], [64, 256, 1, 1], { stride: 2 }],
  [[1, 512, 1, 1], [128, 512, 1, 1]],
  [[1, 256, 2, 2], [256, 256, 3, 3]],
  [[64, 16, 8, 8], [16, 16, 3, 3]],
  [[1, 3, 224, 224], [16, 3, 3, 3], { stride: 2 }],
  [[1, 3, 128, 128], [32, 3, 7, 7], { stride: 2 }],
  [[1, 3, 128, 128], [192, 3, 16, 16], { stride: 16 }],
  [[1, 1, 128, 128], [32, 1, 3, 3]],
  [[1, 1, 256, 256], [1, 1, 3, 3]],
  [[1, 1, 256, 256], [1, 1, 15, 15]],
  [[1, 1, 256, 256], [1, 1, 31, 1]],
  [[1, 2, 128, 128], [1, 2, 7, 7]],
  [[1, 3, 256, 256], [3, 3, 1, 1]],
  [[1, 3, 180, 320], [3, 3, 3, 3]],
  [[1, 4, 128, 128], [8, 4, 3, 3]],
  [[1, 32, 96, 96], [3, 32, 3, 3]],
  [[1, 64, 64, 64], [1, 64, 1, 1]],
  [[1, 8, 128, 128], [16, 8, 1, 1]],
  [[1, 96, 56, 56], [96, 1, 3, 3], { group: 96 }],
  [[1, 96, 56, 56], [96, 1, 3, 3], { group: 96, stride: 2 }],
  [[1, 96, 28, 28], [96, 1, 7, 7], { group: 96 }],
  [[1, 96, 28, 28], [96, 1, 3, 3], { group: 96, dilation: 2 }],
  [[1, 32, 56, 56], [64, 1, 3, 3], { group: 32 }],
  [[1, 3, 256, 256], [3, 1, 5, 5], { group: 3 }],
  [[1, 128, 28, 28], [128, 4, 3, 3], { group: 32 }],
  [[1, 64, 28, 28], [64, 2, 3, 3], { group: 32 }],
  [[1, 240, 28, 28], [60, 80, 1, 1], { group: 3 }],
  [[1, 1, 16000], [64, 1, 10], { stride: 5 }],
  [[1, 1, 16000], [257, 1, 512], { stride: 160 }],
  [[1, 1, 16000], [1, 1, 255]],
  [[1, 1, 48000], [1, 1, 61], { stride: 6 }],
  [[1, 32, 8000], [1, 32, 7]],
  [[1, 64, 1000], [64, 64, 7], { dilation: 3 }],
  [[1, 256, 8], [256, 256, 3]],
  [[1, 256, 400], [256, 1, 31], { group: 256 }],
  [[1, 1, 16, 48, 48], [8, 1, 3, 3, 3]],
  [[1, 16, 8, 24, 24], [16, 16, 3, 3, 3]],
  [[1, 32, 8, 24, 24], [32, 1, 3, 3, 3], { group: 32 }],
];

// biome-ignore format: a table
const TRANSPOSED: readonly Layer[] = [
  [[1, 64, 32, 32], [64, 32, 2, 2], { stride: 2 }],
  [[1, 64, 32, 32], [64, 32, 4, 4], { stride: 2 }],
  [[1, 32, 64, 64], [32, 3, 4, 4], { stride: 2 }],
  [[1, 24, 128, 128], [24, 1, 2, 2], { stride: 2 }],
  [[1, 1, 128, 128], [1, 1, 8, 8], { stride: 4 }],
  [[1, 32, 48, 48], [32, 1, 4, 4], { stride: 2, group: 32 }],
  [[1, 32, 32, 32], [32, 8, 3, 3], { group: 4 }],
  [[1, 128, 200], [128, 64, 16], { stride: 8 }],
  [[1, 514, 100], [514, 1, 512], { stride: 128 }],
  [[1, 22, 6000], [22, 1, 20], { stride: 5 }],
  [[1, 32, 4000], [32, 1, 12], { stride: 2, group: 32 }],
  [[1, 16, 8, 16, 16], [16, 8, 2, 2, 2], { stride: 2 }],
];

// biome-ignore format: a table
const QUANTISED: readonly Layer[] = [
  [[1, 64, 28, 28], [64, 64, 3, 3]],
  [[1, 256, 28, 28], [64, 256, 1, 1]],
  [[1, 3, 224, 224], [16, 3, 3, 3], { stride: 2 }],
  [[1, 96, 56, 56], [96, 1, 3, 3], { group: 96 }],
  [[1, 32, 64, 64], [1, 32, 3, 3]],
  [[1, 64, 1000], [64, 64, 7], { dilation: 3 }],
  [[1, 32, 8000], [1, 32, 7]],
  [[1, 1, 16000], [64, 1, 10], { stride: 5 }],
];

// biome-ignore format: a table
const POOLS: readonly (readonly [input: Dims, kernel: Dims, shape?: Shape])[] = [
  [[1, 32, 96, 96], [2, 2], { stride: 2 }],
  [[1, 32, 96, 96], [3, 3], { stride: 2 }],
  [[1, 32, 96, 96], [3, 3]],
  [[1, 128, 20, 20], [13, 13]],
  [[1, 1, 360, 320], [3, 3]],
  [[1, 1, 360, 320], [15, 15]],
  [[1, 3, 360, 320], [2, 2], { stride: 2 }],
  [[1, 3, 360, 320], [8, 8], { stride: 8 }],
  [[1, 512, 14, 14], [7, 7], { stride: 7 }],
  [[1, 64, 4000], [2], { stride: 2 }],
  [[1, 8, 16000], [101]],
  [[1, 1, 160000], [400], { stride: 160 }],
  [[1, 8, 16, 48, 48], [2, 2, 2], { stride: 2 }],
];

function pool(
  operator: string,
  [dims, kernel, shape]: (typeof POOLS)[number],
  input = fed(dims),
  outputs = 1,
): Row {
  const { attributes, remark } = sliding(kernel, shape);
  const details = [kernel.join("x"), remark, outputs > 1 && "with indices"]
    .filter(Boolean)
    .join(" ");
  return row(operator, [input], attributes, { remark: details, outputs });
}

function quantisedLayers(shapes: Layer): Row[] {
  const [x, zero] = [fed(shapes[0], "uint8"), scalar(128, "uint8")];
  // Within 7 bits, onnxruntime's sums are exact on every processor.
  const [signed, unsigned] = [weights(shapes[1], "int8", [-63, 63]), weights(shapes[1], "uint8")];
  const scaled = [
    x,
    scalar(0.01),
    zero,
    signed,
    scalar(0.01),
    scalar(0, "int8"),
    scalar(0.5),
    zero,
  ];
  return [
    layer("ConvInteger", [x, unsigned, zero, zero], shapes),
    layer("QLinearConv", scaled, shapes, 0.005),
  ];
}

const cornersOfWindows = computed(
  "int64",
  [1, 32, 48, 48],
  (index) => 2 * (index + 48 * Math.floor(index / 48)),
);

export const windows: readonly Row[] = [
  ...CONVOLUTIONS.map((shapes) => layer("Conv", [fed(shapes[0]), weights(shapes[1])], shapes)),
  ...TRANSPOSED.map((shapes) =>
    layer("ConvTranspose", [fed(shapes[0]), weights(shapes[1])], shapes),
  ),
  ...QUANTISED.flatMap(quantisedLayers),
  ...POOLS.flatMap((shapes) => [pool("MaxPool", shapes), pool("AveragePool", shapes)]),
  ...[POOLS[0], POOLS[4]].flatMap((shapes) => [
    pool("LpPool", shapes),
    pool("MaxPool", shapes, fed(shapes[0], "uint8")),
    pool("MaxPool", shapes, fed(shapes[0]), 2),
  ]),
  row("MaxUnpool", [fed([1, 32, 48, 48]), cornersOfWindows], {
    kernel_shape: [2, 2],
    strides: [2, 2],
  }),
  row("Col2Im", [fed([1, 144, 2304]), list([48, 48]), list([3, 3])], { pads: [1, 1, 1, 1] }),
  row("Col2Im", [fed([1, 512, 200]), list([1, 25984]), list([1, 512])], { strides: [1, 128] }),
];
