import type { Tensor } from "@sardonyx/core";
import {
  check,
  numbersOf,
  type RecurrentActivation,
  type RecurrentAttributes,
  recurrentActivations,
  recurrentGeometry,
} from "@sardonyx/core/plugin";
import { type Floats, floatsOf, newFloatTensor } from "./floats.ts";
import { elu, hardSigmoid, leakyRelu, sigmoid, softplus } from "./functions.ts";

const ACTIVATIONS: Record<
  RecurrentActivation["name"],
  (x: number, alpha: number, beta: number) => number
> = {
  Relu: (x) => Math.max(x, 0),
  Tanh: Math.tanh,
  Sigmoid: sigmoid,
  Softsign: (x) => x / (1 + Math.abs(x)),
  Softplus: softplus,
  Elu: elu,
  LeakyRelu: leakyRelu,
  ThresholdedRelu: (x, alpha) => (x > alpha ? x : 0),
  Affine: (x, alpha, beta) => alpha * x + beta,
  ScaledTanh: (x, alpha, beta) => alpha * Math.tanh(beta * x),
  HardSigmoid: hardSigmoid,
};

/** One pass over the sequences, with its own weights. */
interface Direction {
  readonly index: number;
  readonly activations: readonly ((x: number) => number)[];
  /** One gate's rows of R times a state, plus their bias. */
  fromState(gate: number, state: Float64Array): Float64Array;
}

/** What tells one recurrent operator from another. */
export interface Cell {
  readonly defaultActivations: readonly string[];
  /**
   * One for each state that it carries, of which the first is its output. Omitted ones start as
   * zeros.
   */
  readonly initialStates: readonly (Tensor | undefined)[];
  /**
   * Advances the states in place. `fromInput` gives one gate's rows of W times this step's input,
   * plus their bias.
   */
  step(
    states: readonly Float64Array[],
    fromInput: (gate: number) => Float64Array,
    direction: Direction,
  ): void;
}

type RecurrentInputs = readonly [x: Tensor, w: Tensor, r: Tensor, bias?: Tensor, lengths?: Tensor];

/** The entry of the first axis that belongs to one direction. */
export function ofDirection(tensor: Tensor, direction: number): Floats {
  const size = tensor.size / tensor.dims[0];
  return floatsOf(tensor).subarray(direction * size, (direction + 1) * size);
}

/**
 * A function that multiplies the `hidden` rows of one gate with a vector, and adds their biases.
 */
function gateProduct(weights: Floats, biases: Floats | undefined, hidden: number) {
  return (gate: number, vector: Float64Array): Float64Array => {
    const sums = new Float64Array(hidden);
    for (let unit = 0, row = gate * hidden; unit < hidden; unit++, row++) {
      let sum = biases?.[row] ?? 0;
      for (let index = 0; index < vector.length; index++) {
        sum += weights[row * vector.length + index] * vector[index];
      }
      sums[unit] = sum;
    }
    return sums;
  };
}

/**
 * Runs a cell over every sequence in every direction, and returns the output sequence and then the
 * last of each state. Outputs past the end of a sequence are zeros, and so are the last states of
 * an empty one.
 */
export function recur(
  inputs: RecurrentInputs,
  attributes: RecurrentAttributes,
  cell: Cell,
): Tensor[] {
  const [x, w, r, bias, lengthsTensor] = inputs;
  const { steps, batch, directions, hidden, sequence, state } = recurrentGeometry(
    x.dims,
    r.dims,
    attributes,
  );
  const lengths = lengthsTensor ? numbersOf(lengthsTensor) : new Array<number>(batch).fill(steps);
  const areValid = lengths.every((length) => length >= 0 && length <= steps);
  check(areValid, () => `sequence_lens must each be from 0 to ${steps}`);
  const [y, outputs] = newFloatTensor(x.type, sequence);
  const lastStates = cell.initialStates.map(() => newFloatTensor(x.type, state)[0]);

  for (const [index, activations] of recurrentActivations(
    attributes,
    cell.defaultActivations,
  ).entries()) {
    const biases = bias && ofDirection(bias, index);
    const fromInput = gateProduct(ofDirection(w, index), biases, hidden);
    const direction: Direction = {
      index,
      activations: activations.map(
        ({ name, alpha, beta }) =>
          (value: number) =>
            ACTIVATIONS[name](value, alpha, beta),
      ),
      fromState: gateProduct(ofDirection(r, index), biases?.subarray(biases.length / 2), hidden),
    };
    const isReversed = attributes.direction === "reverse" || index === 1;

    for (const [item, length] of lengths.entries()) {
      if (length === 0) continue;
      const stateRow = attributes.layout ? item * directions + index : index * batch + item;
      const states = cell.initialStates.map((initial) =>
        initial ? rowOf(initial, stateRow) : new Float64Array(hidden),
      );
      for (let done = 0; done < length; done++) {
        const time = isReversed ? length - 1 - done : done;
        const inputRow = attributes.layout ? item * steps + time : time * batch + item;
        const input = rowOf(x, inputRow);
        cell.step(states, (gate) => fromInput(gate, input), direction);
        const outputRow = attributes.layout
          ? inputRow * directions + index
          : time * directions * batch + stateRow;
        outputs.set(states[0], outputRow * hidden);
      }
      for (const [which, last] of lastStates.entries()) {
        floatsOf(last).set(states[which], stateRow * hidden);
      }
    }
  }
  return [y, ...lastStates];
}

/** A copy of one run along the last axis of a tensor of rank 3. */
function rowOf(tensor: Tensor, row: number): Float64Array {
  const length = tensor.dims[2];
  return new Float64Array(floatsOf(tensor).subarray(row * length, (row + 1) * length));
}
