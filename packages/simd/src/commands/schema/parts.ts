// The structs that several commands share.

import { LIMITS } from "../constants.ts";
import { array, struct } from "../layout.ts";

/** Walks several tensors together. The last axis is innermost. */
export const Nest = struct("Nest", {
  rank: "int",
  dims: array("int", LIMITS.MAX_RANK),
  strides: array(array("int", LIMITS.MAX_RANK), LIMITS.MAX_OPERANDS),
  operands: array("ref", LIMITS.MAX_OPERANDS),
});

/**
 * One link of a chain: `op(x)`, `op(x, y)`, or `op(y, x)` if it is reversed. An immediate `y` is
 * `alpha`.
 */
export const Step = struct("Step", {
  source: "int",
  op: "int",
  reversed: "int",
  alpha: "float",
  beta: "float",
});

export const Chain = struct("Chain", { length: "int", steps: array(Step, LIMITS.MAX_STEPS) });

/**
 * What follows a product or a convolution: its bias and residual are added, then it is clamped,
 * then the chain runs.
 */
export const Epilogue = struct("Epilogue", {
  clamps: "int",
  low: "float",
  high: "float",
  chain: Chain,
});

export const Axis = struct("Axis", {
  input: "int",
  output: "int",
  kernel: "int",
  stride: "int",
  dilation: "int",
  pad_before: "int",
  pad_after: "int",
});

/**
 * A window that slides over a channels-last image. It always has three spatial axes, of which
 * leading ones may be 1.
 */
export const Window = struct("Window", {
  axes: array(Axis, 3),
  channels: "int",
  input_stride: "int",
});

/** A dense tensor seen as `[outer, size, inner]`. */
export const Around = struct("Around", { outer: "int", size: "int", inner: "int" });

/**
 * Rearranges a stack of `[taps * depth, columns]` matrices into panels. Operands: output, input.
 */
export const Pack = struct("Pack", {
  nest: Nest,
  taps: "int",
  depth: "int",
  columns: "int",
  tap_stride: "int",
  depth_stride: "int",
  column_stride: "int",
  span: "int",
});

/**
 * Packed weights of 2, 4 or 8 bits (see `c/blocks.h`), or of 16 or 32, which are floats without
 * scales.
 */
export const Blocks = struct("Blocks", {
  words: "ref",
  scales: "ref",
  zero_points: "ref",
  /** For all blocks, where there are no `zero_points`. */
  zero_point: "float",
  depth: "int",
  columns: "int",
  bits: "int",
  block_size: "int",
});

/**
 * For each query head. Operands: output, queries, keys, values, visible (as floats), bias, lasts,
 * sinks.
 */
export const Attention = struct("Attention", {
  nest: Nest,
  queries: "int",
  keys: "int",
  depth: "int",
  columns: "int",
  output_stride: "int",
  query_stride: "int",
  key_stride: "int",
  value_stride: "int",
  visible_stride: "int",
  bias_stride: "int",
  key_type: "int",
  value_type: "int",
  scale: "float",
  softcap: "float",
  fill: "float",
  start: "int",
  before: "int",
  after: "int",
  pads_queries: "int",
  clears_blind: "int",
  clears_nan: "int",
  span: "int",
});

/** The indexed axis has `size` entries, `stride` apart. */
export const IndexedElements = struct("IndexedElements", {
  size: "int",
  stride: "int",
  width: "int",
  index_width: "int",
  scatters: "int",
  refuses_negatives: "int",
  skips_outside: "int",
  reduces: "int",
  reduction: "int",
  type: "int",
});

export const CountTrue = struct("CountTrue", {
  counts: "ref",
  input: "ref",
  size: "int",
  span: "int",
});

/** In each, `span` is how many units of work (elements, rows or the like) make one tile. */
