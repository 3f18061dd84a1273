import { Tensor } from "@sardonyx/core";
import { broadcast, narrow, transpose } from "@sardonyx/core/internal";
import { GRU, LSTM, RNN, RoundingLSTM } from "@sardonyx/core/operators";
import {
  GRU_ACTIVATIONS,
  LSTM_ACTIVATIONS,
  type Node,
  type Operator,
  RNN_ACTIVATIONS,
  recurrentActivations,
  recurrentGeometry,
  sizeOf,
  type Value,
} from "@sardonyx/core/plugin";
import { copyInto, dense, reshaped, withRows } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import { evenPart, roundUp } from "../plan/work.ts";
import type { Weights } from "../weights.ts";
import { FLOAT32, type Lowering, lowering } from "./define.ts";
import { NO_EPILOGUE } from "./epilogue.ts";
import { packMatrix } from "./pack.ts";
import { emitProducts, ROW_QUANTUM } from "./product.ts";
import { encodeChain, type UnaryStep } from "./steps.ts";

type Attributes = Parameters<typeof recurrentGeometry>[2] & Readonly<Record<string, unknown>>;

/** A long sequence is cut into commands of this cost, between which a run can pause. */
const COMMAND_COST = 100e6;
const MOST_SEQUENCES = 48;
const LSTM_GATES = 4;

type Activation = ReturnType<typeof recurrentActivations>[number][number];

const UNARY: Record<Exclude<Activation["name"], "Relu">, UnaryStep["unary"]> = {
  Tanh: "tanh",
  Sigmoid: "sigmoid",
  Softsign: "softsign",
  Softplus: "softplus",
  Elu: "elu",
  LeakyRelu: "leaky_relu",
  ThresholdedRelu: "threshold",
  Affine: "affine",
  ScaledTanh: "scaled_tanh",
  HardSigmoid: "hard_sigmoid",
};

function stepOf({ name, alpha, beta }: Activation): UnaryStep {
  return name === "Relu"
    ? { unary: "clamp", alpha: 0, beta: Number.POSITIVE_INFINITY }
    : { unary: UNARY[name], alpha, beta };
}

/**
 * A state as dense `[directions, batch, hidden]` memory, which starts from its initial value and
 * ends as an output.
 */
function newState(
  plan: SegmentPlanner,
  dims: readonly number[],
  isBatchFirst: boolean,
  initial?: Value,
  final?: Value,
): View {
  const state = plan.temporary("float32", dims, isBatchFirst ? [1, 0, 2] : [0, 1, 2]);
  copyInto(
    plan,
    state,
    broadcast(initial ? plan.viewOf(initial) : plan.table(new Tensor("float32", [0], [])), dims),
  );
  return final ? plan.bind(final, state) : state;
}

function prepareRecurrence(
  node: Node,
  gates: number,
  defaults: readonly string[],
  weights: Weights,
): (plan: SegmentPlanner) => void {
  const [x, w, r] = node.inputs as Value[];
  const [b, lengths, initialHidden, initialCell, peepholes] = node.inputs.slice(3);
  const [y, finalHidden, finalCell] = node.outputs;
  const attributes = node.attributes as Attributes;
  const activations = recurrentActivations(attributes, defaults);
  const areDefault = activations.every((list) =>
    list.every(({ name }, index) => name === defaults[index]),
  );
  const unusual = {
    is_unusual:
      !areDefault || !!peepholes || attributes.clip !== undefined || !!attributes.input_forget,
    activations: activations.map((list) => encodeChain(list.map(stepOf)).steps),
    clip: (attributes.clip as number | undefined) ?? Number.POSITIVE_INFINITY,
    couples_gates: !!attributes.input_forget,
  };
  const packedW = weights.packed(w, "input weights", (plan, source) => {
    return packMatrix(
      plan,
      transpose(reshaped(plan, source, [sizeOf(source.dims, 0, 2), source.dims[2]]), [1, 0]),
    );
  });
  const packedR = weights.packed(r, "recurrence weights", (plan, source) => {
    const [directions, , size] = source.dims;
    return packMatrix(
      plan,
      transpose(reshaped(plan, source, [directions * gates, size, size]), [0, 2, 1]),
    );
  });

  return (plan) => {
    const {
      steps,
      batch,
      directions,
      hidden: size,
      state,
    } = recurrentGeometry(plan.dimsOf(x), plan.dimsOf(r), attributes);
    const { layout } = attributes;
    const width = directions * gates * size;
    const biasOf = (half: number) =>
      b &&
      reshaped(plan, dense(plan, narrow(plan.viewOf(b), 1, half * gates * size, gates * size)), [
        width,
      ]);

    const a = withRows(plan, plan.viewOf(x));
    const inputs = plan.temporary("float32", a.dims.with(2, width));
    const inputBias = biasOf(0);
    const bias = inputBias && broadcast(inputBias, inputs.dims);
    emitProducts(plan, {
      c: inputs,
      a,
      b: packedW(plan),
      bias,
      depth: a.dims[2],
      epilogue: NO_EPILOGUE,
    });

    const hidden = newState(
      plan,
      state,
      layout,
      steps > 0 ? initialHidden : undefined,
      finalHidden,
    );
    const cell =
      gates === LSTM_GATES
        ? newState(plan, state, layout, steps > 0 ? initialCell : undefined, finalCell)
        : hidden;
    const output = plan.allocate(y);
    const span = evenPart(
      batch,
      Math.min(MOST_SEQUENCES, (batch * directions) / plan.host.threads),
      1,
    );
    const fields = {
      ...{
        output,
        hidden,
        cell,
        inputs,
        weights: packedR(plan),
        bias: biasOf(1),
        steps,
        batch,
        gates,
        span,
      },
      lengths: lengths && dense(plan, plan.viewOf(lengths)),
      output_strides: (layout ? [1, 2, 0] : [0, 1, 2]).map((axis) => output.strides[axis]),
      input_strides: (layout ? [1, 0] : [0, 1]).map((axis) => inputs.strides[axis]),
      ...unusual,
      peepholes: peepholes && dense(plan, plan.viewOf(peepholes)),
      hidden_size: size,
      is_reversed: attributes.direction === "reverse",
      resets_after: attributes.linear_before_reset === true,
      rounds_state: node.operator === RoundingLSTM,
    };
    const stepCost = 2 * Math.max(batch, ROW_QUANTUM) * width * size;
    const work = {
      tiles: directions * Math.ceil(batch / span),
      scratch: 4 * (LSTM_GATES + 1) * span * roundUp(size, plan.host.lanes),
    };
    for (let first_turn = 0, end_turn = 0; first_turn < steps; first_turn = end_turn) {
      end_turn = Math.min(first_turn + Math.ceil(COMMAND_COST / stepCost), steps);
      plan.emit(
        "recurrent",
        { ...fields, first_turn, end_turn },
        { ...work, cost: (end_turn - first_turn) * stepCost },
      );
    }
  };
}

function recurrence(operator: Operator, gates: number, defaults: readonly string[]): Lowering {
  return lowering(operator, {
    types: FLOAT32,
    limitation({ inputs: [, w, r] }: Node) {
      const isMalformed =
        (w?.dims?.length ?? 3) !== 3 ||
        (r?.constant && r.constant.dims[1] !== gates * r.constant.dims[2]);
      return isMalformed && "it only for weights of the right shape";
    },
    prepare: (node: Node, weights: Weights) => prepareRecurrence(node, gates, defaults, weights),
  });
}

export const recurrences: readonly Lowering[] = [
  recurrence(RNN, 1, RNN_ACTIVATIONS),
  recurrence(GRU, 3, GRU_ACTIVATIONS),
  recurrence(LSTM, LSTM_GATES, LSTM_ACTIVATIONS),
  recurrence(RoundingLSTM, LSTM_GATES, LSTM_ACTIVATIONS),
];
