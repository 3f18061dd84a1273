import { struct } from "../layout.ts";
import { Around } from "./parts.ts";

export const rows = {
  softmax: struct("Softmax", {
    output: "ref",
    input: "ref",
    rows: "int",
    columns: "int",
    is_log: "int",
    span: "int",
  }),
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
  /**
   * `op` is for float32. Other types are combined by `binary`, and their axis must not be empty.
   */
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
  /**
   * Each line of this `size` is cut into `parts` of `part` elements, and each of those gives a list
   * of `k` candidates.
   */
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
  /** It writes int32 indices. */
  top_few: struct("TopFew", {
    output: "ref",
    input: "ref",
    around: Around,
    k: "int",
    is_largest: "int",
    span: "int",
  }),
  /** Each two lists of this `length` give one of `k`. */
  merge_candidates: struct("MergeCandidates", {
    output: "ref",
    input: "ref",
    length: "int",
    k: "int",
    span: "int",
  }),
} as const;
