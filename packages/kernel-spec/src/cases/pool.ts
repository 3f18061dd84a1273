import type { GraphNode } from "@sardonyx/core";
import { AveragePool, GlobalAveragePool, GlobalMaxPool, MaxPool } from "@sardonyx/core/operators";
import type { Operator } from "@sardonyx/core/plugin";
import { type SpecCase, spec } from "../spec.ts";
import { float16, float32, INF, int8, int64, NAN, ramp, uint8 } from "../tensors.ts";

/** Pools one row. */
function pools(
  operator: Operator,
  title: string,
  attributes: GraphNode["attributes"],
  row: number[],
  expected: number[],
): SpecCase {
  return spec(operator, title, {
    attributes: { kernel_shape: [2], ...attributes },
    inputs: [float32(row, [1, 1, row.length])],
    expected: [float32(expected, [1, 1, expected.length])],
  });
}

const peaks = float32([1, 9, 2, 3, 4, 8, 5, 5, 7, 5, 5, 0], [1, 2, 2, 3]);
const maxima = float32([9, 9, 5, 7], [1, 2, 1, 2]);

export const poolCases = [
  pools(MaxPool, "never picks the padding", { pads: [1, 1] }, [-3, -1, -2], [-3, -1, -1, -2]),
  pools(MaxPool, "keeps NaN and infinity", {}, [1, NAN, 2, -INF, -INF], [NAN, NAN, 2, -INF]),
  pools(MaxPool, "dilates", { dilations: [2] }, [1, 9, 3, 4], [3, 9]),
  pools(
    MaxPool,
    "keeps a partial window with ceil_mode",
    { strides: [2], ceil_mode: 1 },
    [1, 2, -3],
    [2, -3],
  ),
  pools(
    MaxPool,
    "starts no window in the end padding",
    { strides: [2], pads: [0, 1], ceil_mode: 1 },
    [1, 2],
    [2],
  ),
  pools(MaxPool, "pads the start for SAME_LOWER", { auto_pad: "SAME_LOWER" }, [3, 2, 1], [3, 3, 2]),
  spec(MaxPool, "pools each channel", {
    attributes: { kernel_shape: [2, 2] },
    inputs: [peaks],
    expected: [maxima],
  }),
  spec(MaxPool, "gives the flat indices of the first maxima", {
    attributes: { kernel_shape: [2, 2] },
    inputs: [peaks],
    expected: [maxima, int64([1, 1, 6, 8], maxima.dims)],
  }),
  spec(MaxPool, "gives column-major indices", {
    attributes: { kernel_shape: [2, 2], storage_order: 1 },
    inputs: [peaks],
    expected: [maxima, int64([2, 2, 6, 10], maxima.dims)],
  }),
  spec(MaxPool, "takes three axes", {
    attributes: { kernel_shape: [2, 1, 2] },
    inputs: [ramp(1, 1, 2, 2, 2)],
    expected: [float32([6, 8], [1, 1, 1, 2, 1])],
  }),
  pools(
    AveragePool,
    "counts a padding of 2^29",
    { kernel_shape: [2], pads: [1, 2 ** 29], strides: [2 ** 31 - 1], count_include_pad: 1 },
    [2, 4],
    [1],
  ),
  spec(AveragePool, "refuses a padding whose positions pass int32", {
    attributes: {
      kernel_shape: [2],
      pads: [1, 2 ** 31 - 1],
      strides: [2 ** 31 - 1],
      count_include_pad: 1,
    },
    inputs: [ramp(1, 1, 2)],
    error: /spans 2147483650 positions/,
  }),
  spec(MaxPool, "takes uint8 in several channels, and gives its least value in the padding", {
    attributes: { kernel_shape: [2], pads: [0, 2] },
    inputs: [uint8([255, 7, 3, 200], [1, 2, 2])],
    expected: [uint8([255, 7, 0, 200, 200, 0], [1, 2, 3])],
  }),
  spec(MaxPool, "takes int8", {
    attributes: { kernel_shape: [2], pads: [1, 0] },
    inputs: [int8([-128, -5], [1, 1, 2])],
    expected: [int8([-128, -5], [1, 1, 2])],
  }),
  spec(MaxPool, "takes an empty batch", {
    attributes: { kernel_shape: [2] },
    inputs: [ramp(0, 2, 3)],
    expected: [ramp(0, 2, 2)],
  }),

  pools(AveragePool, "leaves the padding out by default", { pads: [1, 1] }, [2, 4], [2, 3, 4]),
  pools(
    AveragePool,
    "counts the padding when told to",
    { pads: [1, 1], count_include_pad: 1 },
    [2, 4],
    [1, 3, 2],
  ),
  pools(
    AveragePool,
    "counts the padding but not the overhang of ceil_mode",
    { kernel_shape: [3], strides: [2], pads: [1, 1], ceil_mode: 1, count_include_pad: 1 },
    [1, 2, 3, 4],
    [1, 3, 2],
  ),
  pools(
    AveragePool,
    "counts the padding of SAME_UPPER",
    { auto_pad: "SAME_UPPER", count_include_pad: 1 },
    [2, 4],
    [3, 2],
  ),
  pools(AveragePool, "dilates", { dilations: [2] }, [1, 10, 3, 20], [2, 15]),
  pools(
    AveragePool,
    "gives 0 for a window that reads only padding",
    { dilations: [2], pads: [1, 1] },
    [5],
    [0],
  ),
  spec(AveragePool, "divides corners by fewer elements", {
    attributes: { kernel_shape: [2, 2], strides: [2, 2], pads: [1, 1, 0, 0] },
    inputs: [ramp(1, 1, 3, 3)],
    expected: [float32([1, 2.5, 5.5, 7], [1, 1, 2, 2])],
  }),

  spec(GlobalAveragePool, "averages each channel of each image", {
    inputs: [ramp(2, 2, 1, 3)],
    expected: [float32([2, 5, 8, 11], [2, 2, 1, 1])],
  }),
  spec(GlobalAveragePool, "does not overflow within float16", {
    inputs: [float16([60000, 60000], [1, 1, 2])],
    expected: [float16([60000], [1, 1, 1])],
  }),
  spec(GlobalMaxPool, "keeps NaN, and takes three axes", {
    inputs: [float32([-2, -1, NAN, 4], [1, 2, 1, 2, 1])],
    expected: [float32([-1, NAN], [1, 2, 1, 1, 1])],
  }),
];
