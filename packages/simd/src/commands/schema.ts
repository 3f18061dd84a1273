// The commands that TypeScript writes and C runs. `scripts/` makes the C structs and their writers from this file.
// Strides and sizes count elements.
import { array, struct } from "./layout.ts";

export const LIMITS = {
  /** Axes in a loop nest. A nest with more is split into several commands. */
  MAX_RANK: 6,
  /** Tensors that a loop nest walks together. */
  MAX_OPERANDS: 8,
  /** Steps in an elementwise chain or an epilogue. */
  MAX_STEPS: 6,
  /** Outputs along a row that the depthwise kernel computes together. */
  DEPTHWISE_SPAN: 7,
  /** The depth that one pass of a matrix product sums over, and the same where A is spread. */
  PASS_DEPTH: 1024,
  SPREAD_DEPTH: 256,
  /** Up to so many rows are multiplied straight by float16 weights, and by weights in blocks. More widen them once. */
  MOST_NARROW_ROWS: 3,
  MOST_DIRECT_ROWS: 2,
  /** The most numbers of a row that are quantised with one scale. */
  QUANTISED_RUN: 32,
  /** Rows that an expert multiplies at a time. */
  EXPERT_BATCH: 96,
  /** Attention takes so many keys at a time, for so many panels of queries. */
  KEY_BLOCK: 64,
  MOST_QUERY_PANELS: 4,
  /** The queries of all heads in one tile of decoding. */
  MOST_DECODED_ROWS: 16,
  /** The vectors of columns in a tile of linear attention. */
  STATE_VECTORS: 4,
} as const;

export const ENUMS = {
  Type: [
    "float32",
    "float64",
    "int64",
    "int32",
    "uint32",
    "int16",
    "uint16",
    "int8",
    "uint8",
    "bool",
    "float16",
    "bfloat16",
  ],
  Unary: [
    ...["clamp", "abs", "neg", "floor", "ceil", "round", "sign", "sqrt", "reciprocal", "square", "exp", "log", "erf"],
    ...["sin", "cos", "tanh", "sigmoid", "softplus", "leaky_relu", "hard_sigmoid", "hard_swish", "swish", "gelu"],
    ...["gelu_tanh", "saturate"],
  ],
  Binary: [
    ...["add", "sub", "mul", "div", "max", "min", "prelu", "pow", "mod", "fmod"],
    ...["equal", "less", "less_or_equal", "and", "or", "xor"],
  ],
  /** Where a step's second operand comes from, if it has one. */
  Source: ["none", "immediate", "tensor"],
  /** What a product multiplies: floats, pairs of int16 by pairs of int8, quads of int8 by unsigned quads, or floats by float16. */
  Elements: ["floats", "pairs", "quads", "halves"],
  Reduction: ["sum", "mean", "product", "max", "min", "log_sum_exp"],
  /**
   * The matrix micro-kernel that suits an engine. "compact" keeps 4 rows in registers and is not unrolled, "tall" keeps
   * 6, and "spread" also reads A from a copy in which each number is a whole vector.
   */
  Tile: ["compact", "tall", "spread"],
} as const;

export type EnumOf<Name extends keyof typeof ENUMS> = (typeof ENUMS)[Name][number];

export function codeOf<Name extends keyof typeof ENUMS>(name: Name, member: EnumOf<Name>): number {
  return (ENUMS[name] as readonly string[]).indexOf(member);
}

/** Walks several tensors together. The last axis is innermost. */
const Nest = struct("Nest", {
  rank: "int",
  dims: array("int", LIMITS.MAX_RANK),
  strides: array(array("int", LIMITS.MAX_RANK), LIMITS.MAX_OPERANDS),
  operands: array("ref", LIMITS.MAX_OPERANDS),
});

/** One link of a chain: `op(x)`, `op(x, y)`, or `op(y, x)` if it is reversed. An immediate `y` is `alpha`. */
const Step = struct("Step", { source: "int", op: "int", reversed: "int", alpha: "float", beta: "float" });

const Chain = struct("Chain", { length: "int", steps: array(Step, LIMITS.MAX_STEPS) });

/** What follows a product or a convolution: its bias and residual are added, then it is clamped, then the chain runs. */
const Epilogue = struct("Epilogue", { clamps: "int", low: "float", high: "float", chain: Chain });

const Axis = struct("Axis", {
  input: "int",
  output: "int",
  kernel: "int",
  stride: "int",
  dilation: "int",
  pad_before: "int",
  pad_after: "int",
});

/** A window that slides over a channels-last image. It always has three spatial axes, of which leading ones may be 1. */
const Window = struct("Window", { axes: array(Axis, 3), channels: "int", input_stride: "int" });

/** A dense tensor seen as `[outer, size, inner]`. */
const Around = struct("Around", { outer: "int", size: "int", inner: "int" });

/** Rearranges a stack of `[taps * depth, columns]` matrices into panels. Operands: output, input. */
const Pack = struct("Pack", {
  nest: Nest,
  taps: "int",
  depth: "int",
  columns: "int",
  tap_stride: "int",
  depth_stride: "int",
  column_stride: "int",
  span: "int",
});

/** Packed weights of 2, 4 or 8 bits (see `c/blocks.h`), or of 16 or 32, which are floats without scales. */
const Blocks = struct("Blocks", {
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

/** For each query head. Operands: output, queries, keys, values, visible (as floats), bias, lasts, sinks. */
const Attention = struct("Attention", {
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

/** In each, `span` is how many units of work (elements, rows or the like) make one tile. */
export const COMMANDS = {
  /** Operands: output, input. */
  copy: struct("Copy", { nest: Nest, span: "int", width: "int" }),
  /** Computes in float32. Operands: output, the chain's start, then one for each step whose source is a tensor. */
  elementwise: struct("Elementwise", {
    nest: Nest,
    types: array("int", LIMITS.MAX_OPERANDS),
    span: "int",
    chain: Chain,
  }),
  /** Any type. Operands: output, a, b. */
  binary: struct("Binary", { nest: Nest, span: "int", op: "int", type: "int", output_type: "int" }),
  /** Operands: output, input. */
  cast: struct("Cast", { nest: Nest, span: "int", from: "int", to: "int" }),
  /** Operands: output, condition, x, y. */
  where: struct("Where", { nest: Nest, span: "int", width: "int" }),

  pack: Pack,
  pack_bytes: struct("PackBytes", { layout: Pack, is_signed: "int" }),
  /**
   * A stack of products. Operands: c, a, packed b, residual, bias, and for integers the factors, b's zero points and the
   * whole bias. With `has_window`, a row of a is an image patch.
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
    /** With this, the whole bias is the sums of b's columns, and is scaled by what a still has of its zero point. */
    a_zero_point: "ref",
    a_type: "int",
    /** Whether one factor serves all columns. */
    has_one_factor: "int",
    has_window: "int",
    window: Window,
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
  /** `count` products, each with the expert that it chooses. Each row of a is `shared_by` so many of them. */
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
  dynamic_range: struct("DynamicRange", { scale: "ref", zero_point: "ref", input: "ref", size: "int" }),
  /** The uint8 levels of DynamicQuantizeLinear; as int8, less 128; as int16, less the zero point. */
  dynamic_levels: struct("DynamicLevels", {
    output: "ref",
    input: "ref",
    scale: "ref",
    zero_point: "ref",
    type: "int",
    size: "int",
    span: "int",
  }),
  attention: Attention,
  decode_attention: struct("DecodeAttention", { attention: Attention }),
  /** For each row. Operands: output, input, cosines, sines, and lasts, with which the angles are tables of `positions`. */
  rotate: struct("Rotate", {
    nest: Nest,
    size: "int",
    pairs: "int",
    is_interleaved: "int",
    length: "int",
    positions: "int",
    span: "int",
  }),
  /** For each head. Operands: cache, fresh, lasts. The cache has `length` rows, and an item has `total` at most. */
  append: struct("Append", {
    nest: Nest,
    rows: "int",
    length: "int",
    total: "int",
    size: "int",
    width: "int",
    fresh_stride: "int",
    is_in_place: "int",
  }),
  /** For each key head. Operands: output, state, queries, keys, values, decay, beta. It updates the state in place. */
  linear_attention: struct("LinearAttention", {
    nest: Nest,
    token_strides: array("int", 7),
    tokens: "int",
    rows: "int",
    columns: "int",
    /** How many query heads read a state, and how many rates of decay it has. */
    readers: "int",
    decays: "int",
    scale: "float",
  }),
  /** The states are `[directions, batch, hidden_size]`. It takes the steps from `first_turn` up to `end_turn`. */
  recurrent: struct("Recurrent", {
    output: "ref",
    hidden: "ref",
    cell: "ref",
    inputs: "ref",
    weights: "ref",
    bias: "ref",
    lengths: "ref",
    /** Of the step, the direction and the sequence. */
    output_strides: array("int", 3),
    /** Of the step and the sequence. */
    input_strides: array("int", 2),
    steps: "int",
    batch: "int",
    hidden_size: "int",
    gates: "int",
    is_reversed: "int",
    resets_after: "int",
    rounds_state: "int",
    first_turn: "int",
    end_turn: "int",
    span: "int",
  }),
  /** Transforms and packs `[columns, depth, 3, 3]` weights, or `[columns, depth, line_taps]`, for patches of `side`. */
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
  /** Sums the `[pixels, groups, taps, channels]` products of a ConvTranspose into its output. */
  overlap_add: struct("OverlapAdd", {
    output: "ref",
    input: "ref",
    bias: "ref",
    window: Window,
    groups: "int",
    pixels: "int",
    output_stride: "int",
    span: "int",
  }),
  pool: struct("Pool", {
    output: "ref",
    input: "ref",
    window: Window,
    pixels: "int",
    output_stride: "int",
    is_max: "int",
    counts_padding: "int",
    span: "int",
  }),

  softmax: struct("Softmax", { output: "ref", input: "ref", rows: "int", columns: "int", is_log: "int", span: "int" }),
  layer_norm: struct("LayerNorm", {
    output: "ref",
    input: "ref",
    scale: "ref",
    bias: "ref",
    rows: "int",
    columns: "int",
    epsilon: "float",
    is_rms: "int",
    span: "int",
  }),
  reduce: struct("Reduce", { output: "ref", input: "ref", around: Around, op: "int", type: "int", span: "int" }),
  arg_extreme: struct("ArgExtreme", {
    output: "ref",
    input: "ref",
    around: Around,
    type: "int",
    is_max: "int",
    takes_last: "int",
    span: "int",
  }),
  top_k: struct("TopK", {
    values: "ref",
    indices: "ref",
    input: "ref",
    around: Around,
    type: "int",
    k: "int",
    is_largest: "int",
    span: "int",
  }),

  gather: struct("Gather", {
    output: "ref",
    input: "ref",
    indices: "ref",
    around: Around,
    count: "int",
    width: "int",
    index_width: "int",
    span: "int",
  }),
  /** Operands: output, indices, data without its gathered axis, which has `size` entries `stride` apart. */
  gather_elements: struct("GatherElements", {
    nest: Nest,
    span: "int",
    size: "int",
    stride: "int",
    width: "int",
    index_width: "int",
  }),
  /** Operands: data without its scattered axis, indices, updates. Only floats are reduced. */
  scatter_elements: struct("ScatterElements", {
    nest: Nest,
    size: "int",
    stride: "int",
    width: "int",
    index_width: "int",
    reduces: "int",
    reduction: "int",
  }),
  /** Output entry `i` of the middle axis is the weighted sum of the taps from `starts[i]` up to `starts[i + 1]`. */
  blend: struct("Blend", {
    output: "ref",
    input: "ref",
    starts: "ref",
    indices: "ref",
    weights: "ref",
    around: Around,
    count: "int",
    span: "int",
  }),
} as const;

export type CommandName = keyof typeof COMMANDS;

/** Comes before each command. It runs the tiles from `first_tile` up to `end_tile`. */
export const HEADER = struct("Header", { kernel: "int", bytes: "int", first_tile: "int", end_tile: "int" });

/** Starts the frame of a run. The address of each slot follows it. */
export const FRAME = struct("Frame", {
  tile: "int",
  /** Where the threads' scratch starts, and how much each has. */
  scratch: "int",
  scratch_bytes: "int",
  /** The address of the command that met an index out of range, or 0, and that index and its axis's size. */
  faulty_command: "int",
  faulty_size: "int",
  faulty_index: array("int", 2),
});
