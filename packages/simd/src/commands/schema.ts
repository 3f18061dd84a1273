// The commands that TypeScript writes and C runs. `scripts/` makes the C structs and their writers from this file.
// Strides and sizes count elements.
import { LIMITS } from "./constants.ts";
import { array, struct } from "./layout.ts";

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

/** The indexed axis has `size` entries, `stride` apart. */
const IndexedElements = struct("IndexedElements", {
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

const CountTrue = struct("CountTrue", { counts: "ref", input: "ref", size: "int", span: "int" });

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
  map_doubles: struct("MapDoubles", { nest: Nest, span: "int", op: "int" }),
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
  /** For each row of c. Operands: c, a, b. `b_stride` is between the rows of b, or else between its columns. */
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
    /** The rest counts only with this. The activations are by direction. */
    is_unusual: "int",
    activations: array(array(Step, 3), 2),
    peepholes: "ref",
    clip: "float",
    couples_gates: "int",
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
  /** Sums the `[pixels, groups, taps, channels]` products of a ConvTranspose into its output. With `[taps, groups]`
   * weights, each group has one channel, and the input is the image itself. */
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
  /** For each row of the output. Operands: output, input, weights, bias. `taps` has the offset of each tap in the input. */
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
  /** `op` is for float32. Other types are combined by `binary`, and their axis must not be empty. */
  reduce: struct("Reduce", {
    output: "ref",
    input: "ref",
    around: Around,
    op: "int",
    binary: "int",
    type: "int",
    span: "int",
  }),
  arg_extreme: struct("ArgExtreme", {
    output: "ref",
    input: "ref",
    around: Around,
    type: "int",
    is_max: "int",
    takes_last: "int",
    span: "int",
  }),
  /** Each line of this `size` is cut into `parts` of `part` elements, and each of those gives a list of `k` candidates. */
  top_k: struct("TopK", {
    output: "ref",
    input: "ref",
    size: "int",
    parts: "int",
    part: "int",
    lists: "int",
    type: "int",
    k: "int",
    is_largest: "int",
    span: "int",
  }),
  /** Each two lists of this `length` give one of `k`. */
  merge_candidates: struct("MergeCandidates", { output: "ref", input: "ref", length: "int", k: "int", span: "int" }),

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
  /** Operands: data without its indexed axis, indices, and the elements that are gathered or scattered. */
  elements: struct("Elements", { nest: Nest, mode: IndexedElements, span: "int" }),
  /** `count` slices of this `length`, each with `depth` indices into axes of these `sizes`. */
  slices: struct("Slices", {
    data: "ref",
    slices: "ref",
    indices: "ref",
    sizes: "ref",
    count: "int",
    per_batch: "int",
    depth: "int",
    length: "int",
    width: "int",
    index_width: "int",
    scatters: "int",
    reduces: "int",
    reduction: "int",
    type: "int",
    span: "int",
  }),
  /** `count` points for each image. Their coordinates and the `sizes` are innermost first. `width` is 1, 2 or 4 taps. */
  sample: struct("Sample", {
    output: "ref",
    input: "ref",
    points: "ref",
    sizes: array("int", 3),
    rank: "int",
    images: "int",
    count: "int",
    channels: "int",
    /** Of the image, the pixel and the channel. */
    input_strides: array("int", 3),
    output_strides: array("int", 3),
    is_planar: "int",
    width: "int",
    padding: "int",
    aligns_corners: "int",
    is_in_pixels: "int",
    span: "int",
  }),
  roi_align: struct("RoiAlign", {
    output: "ref",
    input: "ref",
    regions: "ref",
    batch_indices: "ref",
    images: "int",
    height: "int",
    width: "int",
    channels: "int",
    input_stride: "int",
    output_height: "int",
    output_width: "int",
    sampling_ratio: "int",
    is_half_pixel: "int",
    is_max: "int",
    takes_whole_pixels: "int",
    scale: "float",
  }),
  count_true: CountTrue,
  non_zero: struct("NonZero", { output: "ref", count: "ref", counted: CountTrue, dims: "ref", rank: "int" }),
  /** Each class of each image has `room` for so many chosen boxes. */
  suppress: struct("Suppress", {
    chosen: "ref",
    corners: "ref",
    scores: "ref",
    most_boxes: "ref",
    most_overlap: "ref",
    least_score: "ref",
    boxes: "int",
    classes: "int",
    room: "int",
    is_centred: "int",
    first_row: "int",
    tries: "int",
    /** For each tile, `state_size` candidates. */
    states: "ref",
    state_size: "int",
    goes_on: "int",
  }),
  list_boxes: struct("ListBoxes", {
    output: "ref",
    count: "ref",
    chosen: "ref",
    rows: "int",
    classes: "int",
    room: "int",
  }),
  /** `carried` holds the totals between the commands of a long axis. */
  running: struct("Running", {
    output: "ref",
    input: "ref",
    identity: "ref",
    carried: "ref",
    first_step: "int",
    end_step: "int",
    around: Around,
    type: "int",
    is_product: "int",
    is_exclusive: "int",
    is_reversed: "int",
    span: "int",
  }),
  /** For each line. Operands: output, input. It reads `given` entries, and writes the first `wanted` of `length`. */
  fourier: struct("Fourier", {
    nest: Nest,
    roots: "ref",
    window: "ref",
    length: "int",
    given: "int",
    wanted: "int",
    input_stride: "int",
    output_stride: "int",
    has_complex_input: "int",
    has_complex_output: "int",
    is_inverse: "int",
    span: "int",
  }),
  /** A node's votes are those from its entry of `vote_starts` up to the next. */
  forest: struct("Forest", {
    output: "ref",
    input: "ref",
    roots: "ref",
    branches: "ref",
    vote_starts: "ref",
    vote_targets: "ref",
    vote_weights: "ref",
    bases: "ref",
    trees: "int",
    targets: "int",
    divisor: "int",
    rows: "int",
    input_stride: "int",
    span: "int",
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
