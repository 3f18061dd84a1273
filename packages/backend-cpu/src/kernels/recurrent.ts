import { GRU, LSTM, RNN, RoundingLSTM } from "@sardonyx/core/operators";
import { GRU_ACTIVATIONS, LSTM_ACTIVATIONS, RNN_ACTIVATIONS } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { clamp } from "../support/functions.ts";
import { roundToLevels } from "../support/quantise.ts";
import { type Cell, ofDirection, recur } from "../support/recurrence.ts";

/** The order of the gates in an LSTM's weights. The peepholes are those of the first three. */
const [INPUT, OUTPUT, FORGET, CANDIDATE] = [0, 1, 2, 3];
/** Likewise for a GRU. */
const [UPDATE, RESET, HIDDEN] = [0, 1, 2];

/** A gate's values, from its two terms. */
function activate(
  f: (x: number) => number,
  a: Float64Array,
  b: Float64Array,
  clip = Number.POSITIVE_INFINITY,
) {
  return a.map((term, unit) => f(clamp(term + b[unit], -clip, clip)));
}

/** `recall` gives what R is multiplied with. */
function lstmKernel(operator: typeof LSTM, recall: (state: Float64Array) => Float64Array) {
  return kernel(operator, ([x, w, r, bias, lengths, initialH, initialC, peepholes], attributes) => {
    const { clip = Number.POSITIVE_INFINITY, input_forget } = attributes;
    const step: Cell["step"] = (
      [h, c],
      fromInput,
      { index, activations: [f, g, squash], fromState },
    ) => {
      const recalled = recall(h);
      const terms = [INPUT, OUTPUT, FORGET, CANDIDATE].map((gate) => [
        fromInput(gate),
        fromState(gate, recalled),
      ]);
      const p = peepholes && ofDirection(peepholes, index);
      const sumOf = (gate: number, unit: number) => {
        const peep = p && gate !== CANDIDATE ? p[gate * h.length + unit] * c[unit] : 0;
        return clamp(terms[gate][0][unit] + terms[gate][1][unit] + peep, -clip, clip);
      };
      for (let unit = 0; unit < h.length; unit++) {
        const admitted = f(sumOf(INPUT, unit));
        const kept = input_forget ? 1 - admitted : f(sumOf(FORGET, unit));
        c[unit] = kept * c[unit] + admitted * g(sumOf(CANDIDATE, unit));
        // The output gate peeps at the new cell state.
        h[unit] = f(sumOf(OUTPUT, unit)) * squash(c[unit]);
      }
    };
    const cell = {
      defaultActivations: LSTM_ACTIVATIONS,
      initialStates: [initialH, initialC],
      step,
    };
    return recur([x, w, r, bias, lengths], attributes, cell);
  });
}

export const recurrentKernels = [
  lstmKernel(LSTM, (state) => state),
  lstmKernel(RoundingLSTM, roundToLevels),

  kernel(GRU, ([x, w, r, bias, lengths, initialH], attributes) => {
    const { clip, linear_before_reset } = attributes;
    const step: Cell["step"] = ([h], fromInput, { activations: [f, g], fromState }) => {
      const [kept, reset] = [UPDATE, RESET].map((gate) =>
        activate(f, fromInput(gate), fromState(gate, h), clip),
      );
      const applyReset = (values: Float64Array) => values.map((value, unit) => value * reset[unit]);
      const recalled = linear_before_reset
        ? applyReset(fromState(HIDDEN, h))
        : fromState(HIDDEN, applyReset(h));
      const fresh = activate(g, fromInput(HIDDEN), recalled, clip);
      for (let unit = 0; unit < h.length; unit++) {
        h[unit] = (1 - kept[unit]) * fresh[unit] + kept[unit] * h[unit];
      }
    };
    const cell = { defaultActivations: GRU_ACTIVATIONS, initialStates: [initialH], step };
    return recur([x, w, r, bias, lengths], attributes, cell);
  }),

  kernel(RNN, ([x, w, r, bias, lengths, initialH], attributes) => {
    const step: Cell["step"] = ([h], fromInput, { activations: [f], fromState }) => {
      h.set(activate(f, fromInput(0), fromState(0, h), attributes.clip));
    };
    const cell = { defaultActivations: RNN_ACTIVATIONS, initialStates: [initialH], step };
    return recur([x, w, r, bias, lengths], attributes, cell);
  }),
];
