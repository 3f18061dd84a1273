import {
  GRU_ACTIVATIONS,
  LSTM_ACTIVATIONS,
  type RecurrentAttributes,
  RNN_ACTIVATIONS,
  recurrentActivations,
  recurrentGeometry,
} from "../geometry/recurrent.ts";
import { choice, flag, float, floats, int, maybe, texts } from "../graph/attributes.ts";
import { FLOAT, input, like, optional } from "../graph/inputs.ts";
import { defineOperator, type Operand } from "../graph/operator.ts";
import { checkShape } from "./operands.ts";

const recurrentAttributes = {
  activation_alpha: floats([]),
  activation_beta: floats([]),
  activations: maybe(texts()),
  clip: maybe(float()),
  direction: choice(["forward", "reverse", "bidirectional"], "forward"),
  hidden_size: maybe(int()),
  /** Whether the batch axis comes before the sequence axis. */
  layout: flag(false),
};

const recurrentInputs = [
  input("X", FLOAT),
  input("W", like("X")),
  input("R", like("X")),
  optional("B", like("X")),
  optional("sequence_lens", ["int32"]),
  optional("initial_h", like("X")),
] as const;

/** Checks the inputs that all cells have, for one with this many gates. */
function recurrentShapes(
  inputs: readonly (Operand | undefined)[],
  attributes: RecurrentAttributes,
  gates: number,
) {
  const [x, w, r] = inputs as readonly Operand[];
  const [bias, lengths, initial] = inputs.slice(3);
  const geometry = recurrentGeometry(x.dims, r.dims, attributes);
  const { batch, directions, hidden, state } = geometry;
  checkShape(w, [directions, gates * hidden, x.dims[2]], "W");
  checkShape(r, [directions, gates * hidden, hidden], "R");
  checkShape(bias, [directions, 2 * gates * hidden], "B");
  checkShape(lengths, [batch], "sequence_lens");
  checkShape(initial, state, "initial_h");
  return geometry;
}

export const LSTM = defineOperator("LSTM", {
  attributes: { ...recurrentAttributes, input_forget: flag(false) },
  inputs: [...recurrentInputs, optional("initial_c", like("X")), optional("P", like("X"))],
  outputs: 3,
  shapes(inputs, attributes) {
    const { sequence, state, directions, hidden } = recurrentShapes(inputs, attributes, 4);
    recurrentActivations(attributes, LSTM_ACTIVATIONS);
    const [initialCell, peepholes] = inputs.slice(recurrentInputs.length);
    checkShape(initialCell, state, "initial_c");
    checkShape(peepholes, [directions, 3 * hidden], "P");
    return [sequence, state, state];
  },
});

/**
 * What DynamicQuantizeLSTM becomes: an LSTM that multiplies R with each sequence's hidden state as
 * DynamicQuantizeLinear would round it.
 */
export const RoundingLSTM: typeof LSTM = { ...LSTM, domain: "sardonyx", name: "RoundingLSTM" };

export const GRU = defineOperator("GRU", {
  attributes: { ...recurrentAttributes, linear_before_reset: flag(false) },
  inputs: recurrentInputs,
  outputs: 2,
  shapes(inputs, attributes) {
    const { sequence, state } = recurrentShapes(inputs, attributes, 3);
    recurrentActivations(attributes, GRU_ACTIVATIONS);
    return [sequence, state];
  },
});

export const RNN = defineOperator("RNN", {
  attributes: recurrentAttributes,
  inputs: recurrentInputs,
  outputs: 2,
  shapes(inputs, attributes) {
    const { sequence, state } = recurrentShapes(inputs, attributes, 1);
    recurrentActivations(attributes, RNN_ACTIVATIONS);
    return [sequence, state];
  },
});
