// What TypeScript and C must agree on while a model runs. It is apart from the commands, which a
// bundle does not need.
import { struct } from "./layout.ts";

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
  /**
   * Up to so many rows are multiplied straight by float16 weights, and by weights in blocks. More
   * widen them once.
   */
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
  /** The filters that a planar convolution applies together. */
  PLANAR_FILTERS: 3,
  /** Elements that an elementwise kernel takes through all its steps at a time. */
  BLOCK: 1024,
  /** Up to so many of each line are selected with a line in each lane. */
  MOST_FEW: 8,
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
    "uint64",
  ],
  Unary: [
    ...[
      "clamp",
      "abs",
      "neg",
      "floor",
      "ceil",
      "round",
      "sign",
      "sqrt",
      "reciprocal",
      "square",
      "exp",
      "log",
      "erf",
    ],
    ...[
      "sin",
      "cos",
      "tanh",
      "sigmoid",
      "softplus",
      "leaky_relu",
      "hard_sigmoid",
      "hard_swish",
      "swish",
      "gelu",
    ],
    ...[
      "gelu_tanh",
      "saturate",
      "tan",
      "asin",
      "acos",
      "atan",
      "sinh",
      "cosh",
      "asinh",
      "acosh",
      "atanh",
    ],
    ...[
      "affine",
      "scaled_tanh",
      "softsign",
      "elu",
      "threshold",
      "cube",
      "root",
      "shrink",
      "quantise",
      "dequantise",
    ],
  ],
  Binary: [
    ...["add", "sub", "mul", "div", "max", "min", "prelu", "pow", "mod", "fmod"],
    ...[
      "equal",
      "less",
      "less_or_equal",
      "and",
      "or",
      "xor",
      "shift_left",
      "shift_right",
      "not_equal",
    ],
  ],
  /** Where a step's second operand comes from, if it has one. */
  Source: ["none", "immediate", "tensor"],
  /**
   * What a product multiplies: floats, pairs of int16 by pairs of int8, quads of int8 by unsigned
   * quads, or floats by float16.
   */
  Elements: ["floats", "pairs", "quads", "halves"],
  Padding: ["zeros", "border", "reflection"],
  /** What a kernel can find wrong with its operands, beside an index. */
  Fault: ["far_corners", "batch_index", "overlap_threshold"],
  Reduction: ["sum", "mean", "product", "max", "min", "log_sum_exp", "l1", "l2"],
  /**
   * The matrix micro-kernel that suits an engine. "compact" keeps 4 rows in registers and is not
   * unrolled, "tall" keeps 6, and "spread" also reads A from a copy in which each number is a whole
   * vector.
   */
  Tile: ["compact", "tall", "spread"],
} as const;

export type EnumOf<Name extends keyof typeof ENUMS> = (typeof ENUMS)[Name][number];

export function codeOf<Name extends keyof typeof ENUMS>(name: Name, member: EnumOf<Name>): number {
  return (ENUMS[name] as readonly string[]).indexOf(member);
}

/** Starts the frame of a run. The address of each slot follows it. */
export const FRAME = struct("Frame", {
  tile: "int",
  /** Where the threads' scratch starts, and how much each has. */
  scratch: "int",
  scratch_bytes: "int",
  /**
   * The address of the command that met an index out of range, or 0, and that index and its axis's
   * size.
   */
  faulty_command: "int",
  faulty_size: "int",
  // Not `array(...)`: webpack 5.114's minifier inlines one call within the other, and loses the
  // value.
  faulty_index: { each: "int", length: 2 },
});
