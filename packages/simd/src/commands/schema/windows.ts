import { struct } from "../layout.ts";
import { Axis, Epilogue, Nest, Window } from "./parts.ts";

export const windows = {
  /**
   * Transforms and packs `[columns, depth, 3, 3]` weights, or `[columns, depth, line_taps]`, for
   * patches of `side`.
   */
  winograd_pack: struct("WinogradPack", {
    output: "ref",
    input: "ref",
    side: "int",
    depth: "int",
    columns: "int",
    line_taps: "int",
  }),
  winograd: struct("Winograd", {
    output: "ref",
    input: "ref",
    weights: "ref",
    bias: "ref",
    residual: "ref",
    window: Window,
    side: "int",
    /** Of a filter with one axis, or 0 for 3x3. */
    line_taps: "int",
    patches: "int",
    columns: "int",
    output_stride: "int",
    residual_stride: "int",
    block_patches: "int",
    block_columns: "int",
    chunk_columns: "int",
    epilogue: Epilogue,
  }),
  depthwise: struct("Depthwise", {
    output: "ref",
    input: "ref",
    weights: "ref",
    bias: "ref",
    window: Window,
    lines: "int",
    output_stride: "int",
    span: "int",
    epilogue: Epilogue,
  }),
  /**
   * Sums the `[pixels, groups, taps, channels]` products of a ConvTranspose into its output. With
   * `[taps, groups]` weights, each group has one channel, and the input is the image itself.
   */
  overlap_add: struct("OverlapAdd", {
    output: "ref",
    input: "ref",
    bias: "ref",
    weights: "ref",
    window: Window,
    groups: "int",
    pixels: "int",
    output_stride: "int",
    span: "int",
  }),
  /**
   * For each row of the output. Operands: output, input, weights, bias. `taps` has the offset of
   * each tap in the input.
   */
  planar_convolution: struct("PlanarConvolution", {
    nest: Nest,
    taps: "ref",
    depth: "int",
    filters: "int",
    width: "int",
    plane_stride: "int",
    part: "int",
    span: "int",
    epilogue: Epilogue,
  }),
  /** A tile has `span` outputs of so many `columns` and `lines`. */
  pool_axis: struct("PoolAxis", {
    output: "ref",
    input: "ref",
    divisors: "ref",
    axis: Axis,
    outer: "int",
    inner: "int",
    is_max: "int",
    is_direct: "int",
    lines: "int",
    columns: "int",
    span: "int",
  }),
  pool: struct("Pool", {
    output: "ref",
    indices: "ref",
    is_column_major: "int",
    input: "ref",
    window: Window,
    pixels: "int",
    output_stride: "int",
    is_max: "int",
    counts_padding: "int",
    span: "int",
  }),
} as const;
