import { struct } from "../layout.ts";
import { Blocks, Epilogue, Nest, Pack, Window } from "./parts.ts";

export const products = {
  pack: Pack,
  pack_bytes: struct("PackBytes", { layout: Pack, is_signed: "int" }),
  /**
   * A stack of products. Operands: c, a, packed b, residual, bias, and for integers the factors,
   * b's zero points and the whole bias. With `has_window`, a row of a is an image patch.
   */
  gemm: struct("Gemm", {
    nest: Nest,
    rows: "int",
    depth: "int",
    columns: "int",
    a_stride: "int",
    c_stride: "int",
    residual_stride: "int",
    block_rows: "int",
    block_columns: "int",
    chunk_columns: "int",
    epilogue: Epilogue,
    elements: "int",
    /**
     * With this, the whole bias is the sums of b's columns, and is scaled by what a still has of
     * its zero point.
     */
    a_zero_point: "ref",
    a_type: "int",
    /** Whether one factor serves all columns. */
    has_one_factor: "int",
    has_window: "int",
    window: Window,
  }),
  /**
   * For each row of c. Operands: c, a, b. `b_stride` is between the rows of b, or else between its
   * columns.
   */
  plain_product: struct("PlainProduct", {
    nest: Nest,
    depth: "int",
    columns: "int",
    b_stride: "int",
    is_by_columns: "int",
    type: "int",
    span: "int",
  }),
  /** In place, after it has flipped some bits of each word. */
  arrange_levels: struct("ArrangeLevels", {
    words: "ref",
    count: "int",
    bits: "int",
    flipped_bits: "int",
    span: "int",
  }),
  /** For weights of these `bits` and this `block_size`. */
  quantise_rows: struct("QuantiseRows", {
    output: "ref",
    input: "ref",
    rows: "int",
    depth: "int",
    output_stride: "int",
    input_stride: "int",
    bits: "int",
    block_size: "int",
    span: "int",
  }),
  /** MatMulNBits. With `has_levels`, the rows of a are quantised. */
  block_product: struct("BlockProduct", {
    c: "ref",
    a: "ref",
    bias: "ref",
    residual: "ref",
    matrix: Blocks,
    rows: "int",
    a_stride: "int",
    residual_stride: "int",
    block_rows: "int",
    block_columns: "int",
    has_levels: "int",
    epilogue: Epilogue,
  }),
  /**
   * `count` products, each with the expert that it chooses. Each row of a is `shared_by` so many of
   * them.
   */
  expert_product: struct("ExpertProduct", {
    c: "ref",
    a: "ref",
    bias: "ref",
    choices: "ref",
    matrix: Blocks,
    experts: "int",
    count: "int",
    shared_by: "int",
    row_length: "int",
    block_columns: "int",
    has_levels: "int",
    own_scratch: "int",
  }),
  gather_columns: struct("GatherColumns", {
    output: "ref",
    indices: "ref",
    matrix: Blocks,
    count: "int",
    index_width: "int",
    span: "int",
  }),
  dynamic_range: struct("DynamicRange", {
    scale: "ref",
    zero_point: "ref",
    input: "ref",
    size: "int",
  }),
  /**
   * The uint8 levels of DynamicQuantizeLinear; as int8, less 128; as int16, less the zero point.
   */
  dynamic_levels: struct("DynamicLevels", {
    output: "ref",
    input: "ref",
    scale: "ref",
    zero_point: "ref",
    type: "int",
    size: "int",
    span: "int",
  }),
} as const;
