import { LSTM } from "@sardonyx/core/operators";
import { LSTM_ACTIVATIONS } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { clamp } from "../support/functions.ts";
import { type Cell, ofDirection, recur } from "../support/recurrence.ts";

/** The order of the gates in an LSTM's weights. The peepholes are those of the first three. */
const [INPUT, OUTPUT, FORGET, CANDIDATE] = [0, 1, 2, 3];

export const recurrentKernels = [
  kernel(LSTM, ([x, w, r, bias, lengths, initialH, initialC, peepholes], attributes) => {
    const { clip = Number.POSITIVE_INFINITY, input_forget } = attributes;
    const step: Cell["step"] = ([h, c], fromInput, { index, activations: [f, g, squash], fromState }) => {
      const terms = [INPUT, OUTPUT, FORGET, CANDIDATE].map((gate) => [fromInput(gate), fromState(gate, h)]);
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
    const cell = { defaultActivations: LSTM_ACTIVATIONS, initialStates: [initialH, initialC], step };
    return recur([x, w, r, bias, lengths], attributes, cell);
  }),
];
