import { array, struct } from "../layout.ts";
import { Attention, Nest, Step } from "./parts.ts";

export const sequences = {
  attention: Attention,
  decode_attention: struct("DecodeAttention", { attention: Attention }),
  /**
   * For each row. Operands: output, input, cosines, sines, and lasts, with which the angles are
   * tables of `positions`.
   */
  rotate: struct("Rotate", {
    nest: Nest,
    size: "int",
    pairs: "int",
    is_interleaved: "int",
    length: "int",
    positions: "int",
    span: "int",
  }),
  /**
   * For each head. Operands: cache, fresh, lasts. The cache has `length` rows, and an item has
   * `total` at most.
   */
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
  /**
   * For each key head. Operands: output, state, queries, keys, values, decay, beta. It updates the
   * state in place.
   */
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
  /**
   * The states are `[directions, batch, hidden_size]`. It takes the steps from `first_turn` up to
   * `end_turn`.
   */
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
} as const;
