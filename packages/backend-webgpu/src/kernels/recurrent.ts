// RNN, GRU and LSTM. One product takes the inputs of all the steps through W. Then a workgroup
// takes one sequence in one direction through many steps, with a thread for each hidden unit and a
// barrier between steps.

import { Tensor } from "@sardonyx/core";
import { narrow, transpose, typeSet } from "@sardonyx/core/internal";
import { GRU, LSTM, RNN, RoundingLSTM } from "@sardonyx/core/operators";
import {
  check,
  GRU_ACTIVATIONS,
  LSTM_ACTIVATIONS,
  type RecurrentActivation,
  type RecurrentAttributes,
  RNN_ACTIVATIONS,
  recurrentActivations,
  recurrentGeometry,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { ELEMENT_COST, type PlanBuilder } from "../plan/builder.ts";
import { spansOf } from "../plan/steps.ts";
import type { View } from "../plan/view.ts";
import { copyInto, dense, reshape } from "../shaders/copy.ts";
import { unchanged } from "../shaders/formula.ts";
import { multiply } from "../shaders/product.ts";
import { floatLiteral } from "../wgsl/types.ts";
import { exponentialLinear } from "./elementwise.ts";
import { matrixProduct } from "./matmul.ts";

const THREADS = 256;

/**
 * The rows of `state` for one sequence. R is multiplied with RECALLED. A GRU keeps its reset state
 * where an LSTM has its cell.
 */
const [HIDDEN, CELL, RECALLED] = [0, 1, 2];

function activate({ name, alpha, beta }: RecurrentActivation): string {
  const [a, b] = [alpha, beta].map(floatLiteral);
  return {
    Relu: "larger_f32(x, 0.0)",
    Tanh: "hyperbolicTangent(x)",
    Sigmoid: "sigmoid(x)",
    Softsign: "x / (1.0 + abs(x))",
    Softplus: "softplus(x)",
    Elu: exponentialLinear("x", alpha),
    LeakyRelu: `select(x, ${a} * x, isNegative_f32(x))`,
    ThresholdedRelu: `select(0.0, x, less_f32(${a}, x))`,
    Affine: `${a} * x + ${b}`,
    ScaledTanh: `${a} * hyperbolicTangent(${b} * x)`,
    HardSigmoid: `smaller_f32(larger_f32(${a} * x + ${b}, 0.0), 1.0)`,
  }[name];
}

/**
 * What tells one recurrent operator from another. Its WGSL is for one `unit`, and may call the
 * activations `f`, `g` and `h`.
 */
interface Cell {
  readonly activations: readonly string[];
  readonly initialStates: readonly (View | undefined)[];
  readonly peepholes?: View;
  /** Statements that leave `recalled` as what R is to be multiplied with. */
  readonly recall?: string;
  /** Statements that all units must have run before the step. */
  readonly before?: string;
  /** Statements that declare the new `hidden`. */
  readonly step: string;
}

type Inputs = readonly [x: View, w: View, r: View, bias?: View, lengths?: View];

function declareGates(
  [, , , bias]: Inputs,
  attributes: RecurrentAttributes & { clip?: number },
  cell: Cell,
): string {
  const [forward, backward = forward] = recurrentActivations(attributes, cell.activations);
  const functions = forward.map((own, index) => {
    return /* wgsl */ `fn ${"fgh"[index]}(x: f32) -> f32 {
  if (direction == 0) { return ${activate(own)}; }
  return ${activate(backward[index])};
}`;
  });
  const clip = attributes.clip === undefined ? undefined : floatLiteral(attributes.clip);
  const biasAt = (half: number) =>
    bias ? `bias_at((2 * direction + ${half}) * u.gates + gate * u.hidden + unit)` : "0.0";
  return /* wgsl */ `
var<private> direction: i32;
var<private> sequence: i32;
var<private> inputRow: i32;
${functions.join("\n")}
fn clipped(x: f32) -> f32 {
  return ${clip ? `smaller_f32(larger_f32(x, -${clip}), ${clip})` : "x"};
}
fn slot(row: i32, unit: i32) -> i32 { return (row * u.sequences + sequence) * u.hidden + unit; }
fn fromInput(gate: i32, unit: i32) -> f32 {
  return projected_at(inputRow * u.gates + gate * u.hidden + unit) + ${biasAt(0)};
}
fn fromState(gate: i32, unit: i32, row: i32) -> f32 {
  var sum = ${biasAt(1)};
  for (var k = 0; k < u.hidden; k++) {
    let weight = r_at((direction * u.hidden + k) * u.gates + gate * u.hidden + unit);
    sum += weight * state_at(slot(row, k));
  }
  return sum;
}
fn gateSum(gate: i32, unit: i32) -> f32 {
  return fromInput(gate, unit) + fromState(gate, unit, ${RECALLED});
}`;
}

/** Outputs past the end of a sequence are zeros, and so are the last states of an empty one. */
function stepLoop(hasLengths: boolean, { recall = "", before, step }: Cell): string {
  const eachUnit = (statements: string) => /* wgsl */ `
    for (var unit = thread; unit < u.hidden; unit += ${THREADS}) {
      ${statements}
    }
    storageBarrier();`;
  const checkedLength = /* wgsl */ `clamp(lengths_at(item), 0, u.steps);
  if (length != lengths_at(item)) { reportFault(vec2u(), 0); }`;
  const recalling = /* wgsl */ `var recalled = state_at(slot(${HIDDEN}, unit));${recall}
      state_put(slot(${RECALLED}, unit), recalled);`;
  const stepping = /* wgsl */ `var output = 0.0;
      if (done < length) {
        ${step}
        state_put(slot(${HIDDEN}, unit), hidden);
        output = hidden;
      }
      y_put((time * u.sequences + sequence) * u.hidden + unit, output);`;
  return /* wgsl */ `
fn run(group: i32, thread: i32) {
  sequence = group;
  direction = group / u.batch;
  let item = group % u.batch;
  let length = ${hasLengths ? checkedLength : "u.steps;"}
  for (var unit = thread; unit < select(0, u.hidden, length == 0); unit += ${THREADS}) {
    state_put(slot(${HIDDEN}, unit), 0.0);
    state_put(slot(${CELL}, unit), 0.0);
  }
  for (var done = u.first; done < u.end; done++) {
    let time = select(done, length - 1 - done, done < length && direction + u.isReversed > 0);
    inputRow = (direction * u.steps + time) * u.batch + item;
    ${eachUnit(recalling)}${before ? eachUnit(before) : ""}${eachUnit(stepping)}
  }
}`;
}

function recur(
  plan: PlanBuilder,
  inputs: Inputs,
  attributes: RecurrentAttributes,
  cell: Cell,
): View[] {
  const [x, w, r, bias, lengths] = inputs;
  const { steps, batch, directions, hidden } = recurrentGeometry(x.dims, r.dims, attributes);
  const gates = r.dims[1];
  const swapped = (view: View) => (attributes.layout ? transpose(view, [1, 0, 2]) : view);
  const a = reshape(plan, swapped(x), [steps * batch, x.dims[2]]);
  const product = matrixProduct(plan, { a, b: transpose(w, [0, 2, 1]) });
  const projected = multiply(
    plan,
    product,
    [directions, steps * batch, gates],
    unchanged("float32"),
  );

  const state = plan.allocate("float32", [RECALLED + 1, directions, batch, hidden]);
  const rowOf = (row: number) =>
    reshape(plan, narrow(state, 0, row, 1), [directions, batch, hidden]);
  for (const [row, initial] of cell.initialStates.entries()) {
    copyInto(
      plan,
      rowOf(row),
      initial ? swapped(initial) : plan.table(new Tensor("float32", [0], [])),
    );
  }
  const y = plan.allocate("float32", [steps, directions, batch, hidden]);
  const [recurrence, biases, counts, peepholes] = [
    transpose(r, [0, 2, 1]),
    bias,
    lengths,
    cell.peepholes,
  ].map((view) => view && dense(plan, view));
  const sequences = directions * batch;
  const piece = {
    code: declareGates(inputs, attributes, cell) + stepLoop(!!lengths, cell),
    reads: { projected, r: recurrence, bias: biases, lengths: counts, peepholes },
    writes: { state, y },
    uniforms: {
      steps,
      batch,
      sequences,
      hidden,
      gates,
      isReversed: Number(attributes.direction === "reverse"),
    },
    check: lengths && (() => check(false, `sequence_lens must each be from 0 to ${steps}`)),
  };
  const turns = Math.ceil(hidden / THREADS) * (gates + hidden + 8);
  const cost = sequences * THREADS * turns * ELEMENT_COST;
  for (const [first, end] of spansOf(steps, cost, turns)) {
    const work = {
      threads: THREADS,
      groups: sequences,
      cost: cost * (end - first + 1),
      turns: turns * (end - first),
    };
    plan.dispatch(work, piece, { uniforms: { first, end } });
  }
  const lastStates = cell.initialStates.map((_, row) => swapped(rowOf(row)));
  return [attributes.layout ? transpose(y, [2, 0, 1, 3]) : y, ...lastStates];
}

const RECURRENT_TYPES = /* @__PURE__ */ typeSet(["float32", "int32"]);

/** What is left of the hidden state after DynamicQuantizeLinear and DequantizeLinear. */
const ROUNDING = /* wgsl */ `
      var range = vec2f();
      for (var k = 0; k < u.hidden; k++) {
        let other = state_at(slot(${HIDDEN}, k));
        range = select(vec2f(min(range.x, other), max(range.y, other)), range, isNan_f32(other));
      }
      let pair = dynamicScale(range.x, range.y);
      let level = quantised(divide_f32(recalled, pair.x), pair.y, vec2f(0, 255));
      recalled = pair.x * (level - pair.y);`;

/**
 * The gates are input, output, forget and candidate. The output gate peeps at the new cell state.
 */
function lstm(operator: typeof LSTM, recall?: string) {
  return kernel(operator, {
    types: RECURRENT_TYPES,
    emit(plan, [x, w, r, bias, lengths, initialH, initialC, peepholes], { attributes }) {
      const gate = (index: number) => {
        const peep = peepholes
          ? ` + peepholes_at((3 * direction + ${index}) * u.hidden + unit) * cell`
          : "";
        return `f(clipped(gateSum(${index}, unit)${peep}))`;
      };
      const step = /* wgsl */ `var cell = state_at(slot(${CELL}, unit));
        let admitted = ${gate(0)};
        let retained = ${attributes.input_forget ? "(1.0 - admitted)" : gate(2)};
        cell = retained * cell + admitted * g(clipped(gateSum(3, unit)));
        state_put(slot(${CELL}, unit), cell);
        let hidden = ${gate(1)} * h(cell);`;
      const cell = {
        activations: LSTM_ACTIVATIONS,
        initialStates: [initialH, initialC],
        peepholes,
        recall,
        step,
      };
      return recur(plan, [x, w, r, bias, lengths], attributes, cell);
    },
  });
}

export const recurrentKernels = [
  lstm(LSTM),
  lstm(RoundingLSTM, ROUNDING),

  // The gates are update, reset and hidden.
  kernel(GRU, {
    types: RECURRENT_TYPES,
    emit(plan, [x, w, r, bias, lengths, initialH], { attributes }) {
      const reset = "f(clipped(gateSum(1, unit)))";
      const isLinear = attributes.linear_before_reset;
      const before = isLinear
        ? undefined
        : `state_put(slot(${CELL}, unit), ${reset} * state_at(slot(${RECALLED}, unit)));`;
      const step = /* wgsl */ `let kept = f(clipped(gateSum(0, unit)));
        let past =
          ${isLinear ? `${reset} * fromState(2, unit, ${RECALLED})` : `fromState(2, unit, ${CELL})`};
        let candidate = g(clipped(fromInput(2, unit) + past));
        let hidden = (1.0 - kept) * candidate + kept * state_at(slot(${RECALLED}, unit));`;
      return recur(plan, [x, w, r, bias, lengths], attributes, {
        activations: GRU_ACTIVATIONS,
        initialStates: [initialH],
        before,
        step,
      });
    },
  }),

  kernel(RNN, {
    types: RECURRENT_TYPES,
    emit(plan, [x, w, r, bias, lengths, initialH], { attributes }) {
      const step = "let hidden = f(clipped(gateSum(0, unit)));";
      return recur(plan, [x, w, r, bias, lengths], attributes, {
        activations: RNN_ACTIVATIONS,
        initialStates: [initialH],
        step,
      });
    },
  }),
];
