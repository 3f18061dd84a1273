import { check, quote } from "../errors.ts";
import type { Dims } from "../tensor/dims.ts";

export interface RecurrentAttributes {
  readonly activation_alpha: readonly number[];
  readonly activation_beta: readonly number[];
  readonly activations?: readonly string[];
  readonly direction: "forward" | "reverse" | "bidirectional";
  readonly hidden_size?: number;
  readonly layout: boolean;
}

export interface RecurrentGeometry {
  readonly steps: number;
  readonly batch: number;
  readonly directions: number;
  readonly hidden: number;
  /** The dims of the output sequence, and of a state. */
  readonly sequence: Dims;
  readonly state: Dims;
}

/** `x` and `r` are the dims of the input sequence and of the recurrence weights. */
export function recurrentGeometry(
  x: Dims,
  r: Dims,
  attributes: RecurrentAttributes,
): RecurrentGeometry {
  check(x.length === 3 && r.length === 3, "X and R must have rank 3");
  const [steps, batch] = attributes.layout ? [x[1], x[0]] : x;
  const directions = attributes.direction === "bidirectional" ? 2 : 1;
  const hidden = attributes.hidden_size ?? r[2];
  const state = attributes.layout ? [batch, directions, hidden] : [directions, batch, hidden];
  const sequence = attributes.layout
    ? [batch, steps, directions, hidden]
    : [steps, directions, batch, hidden];
  return { steps, batch, directions, hidden, sequence, state };
}

/** The defaults of alpha and beta, for each activation that takes them. */
const ACTIVATION_DEFAULTS = {
  Relu: [],
  Tanh: [],
  Sigmoid: [],
  Softsign: [],
  Softplus: [],
  Elu: [1],
  LeakyRelu: [0.01],
  ThresholdedRelu: [1],
  Affine: [1, 0],
  ScaledTanh: [1, 1],
  HardSigmoid: [0.2, 0.5],
};

export interface RecurrentActivation {
  readonly name: keyof typeof ACTIVATION_DEFAULTS;
  readonly alpha: number;
  readonly beta: number;
}

/**
 * The activations of each direction. Those that take an alpha or a beta use up the attributes'
 * lists in order.
 */
export function recurrentActivations(
  attributes: RecurrentAttributes,
  defaults: readonly string[],
): RecurrentActivation[][] {
  const directions = attributes.direction === "bidirectional" ? [0, 1] : [0];
  const needed = directions.length * defaults.length;
  const given = attributes.activations?.length
    ? attributes.activations
    : [...defaults, ...defaults];
  // The standard's default lists both directions, so exporters write it for one direction too.
  const fits = given.length === needed || given.length === 2 * defaults.length;
  check(fits, () => `activations has ${given.length} names, but needs ${needed}`);

  const known = Object.keys(ACTIVATION_DEFAULTS) as RecurrentActivation["name"][];
  const unused = [[...attributes.activation_alpha], [...attributes.activation_beta]];
  const activations = given.map((spelling) => {
    const name = known.find((candidate) => candidate.toLowerCase() === spelling.toLowerCase());
    check(name, () => `activation ${quote(spelling)} is not one of ${known.join(", ")}`);
    const [alpha = 0, beta = 0] = ACTIVATION_DEFAULTS[name].map(
      (fallback, index) => unused[index].shift() ?? fallback,
    );
    return { name, alpha, beta };
  });
  return directions.map((index) =>
    activations.slice(index * defaults.length, (index + 1) * defaults.length),
  );
}

export const LSTM_ACTIVATIONS: readonly string[] = ["Sigmoid", "Tanh", "Tanh"];
export const GRU_ACTIVATIONS: readonly string[] = ["Sigmoid", "Tanh"];
export const RNN_ACTIVATIONS: readonly string[] = ["Tanh"];
