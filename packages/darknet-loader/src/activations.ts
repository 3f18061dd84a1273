import { quote } from "@sardonyx/core/plugin";
import type { GraphBuilder } from "./graph-builder.ts";
import type { Section } from "./section.ts";

export type Activation = (graph: GraphBuilder, x: string) => string;

/** What Darknet adds to the denominator when it normalises channels or a shortcut's weights. */
export const NORMALISING_EPSILON = 1e-4;

function leaky(slope: number): Activation {
  return (graph, x) => graph.op("LeakyRelu", [x], { alpha: { float: slope } });
}

/** `x` between the bounds, and a line of the given slope beyond them. */
function softClip(
  graph: GraphBuilder,
  x: string,
  low: number,
  high: number,
  slope: number,
): string {
  const clipped = graph.op("Clip", [x, low, high]);
  return graph.op("Add", [clipped, graph.scale(graph.op("Sub", [x, clipped]), slope)]);
}

function gelu(graph: GraphBuilder, x: string): string {
  const cube = graph.op("Mul", [graph.op("Mul", [x, x]), x]);
  const gate = graph.op("Tanh", [
    graph.op("Add", [graph.scale(x, 0.797885), graph.scale(cube, 0.035677)]),
  ]);
  return graph.op("Mul", [graph.scale(x, 0.5), graph.op("Add", [gate, 1])]);
}

function stair(graph: GraphBuilder, x: string): string {
  const whole = graph.op("Floor", [x]);
  const step = graph.op("Floor", [graph.scale(x, 0.5)]);
  const isOdd = graph.op("Sub", [whole, graph.scale(step, 2)]);
  return graph.op("Add", [step, graph.op("Mul", [graph.op("Sub", [x, whole]), isOdd])]);
}

function shareOfChannels(graph: GraphBuilder, x: string): string {
  return graph.op("Div", [
    x,
    graph.op("Add", [graph.op("ReduceSum", [x, [1]]), NORMALISING_EPSILON]),
  ]);
}

const ACTIVATIONS: Readonly<Record<string, Activation>> = {
  linear: (_, x) => x,
  relu: (graph, x) => graph.op("Relu", [x]),
  relu6: (graph, x) => graph.op("Clip", [x, 0, 6]),
  logistic: (graph, x) => graph.op("Sigmoid", [x]),
  tanh: (graph, x) => graph.op("Tanh", [x]),
  leaky: leaky(0.1),
  revleaky: leaky(0.1),
  relie: leaky(0.01),
  ramp: (graph, x) => graph.op("Add", [graph.op("Relu", [x]), graph.scale(x, 0.1)]),
  elu: (graph, x) => graph.op("Elu", [x]),
  selu: (graph, x) => graph.op("Selu", [x], { alpha: { float: 1.6732 }, gamma: { float: 1.0507 } }),
  gelu,
  swish: (graph, x) => graph.op("Mul", [x, graph.op("Sigmoid", [x])]),
  mish: (graph, x) => graph.op("Mul", [x, graph.op("Tanh", [graph.op("Softplus", [x])])]),
  hard_mish: (graph, x) => {
    return graph.op("Mul", [
      x,
      graph.op("HardSigmoid", [x], { alpha: { float: 0.5 }, beta: { float: 1 } }),
    ]);
  },
  loggy: (graph, x) => graph.op("Tanh", [graph.scale(x, 0.5)]),
  hardtan: (graph, x) => graph.op("Clip", [x, -1, 1]),
  lhtan: (graph, x) => softClip(graph, x, 0, 1, 0.001),
  plse: (graph, x) =>
    softClip(graph, graph.op("Add", [graph.scale(x, 0.125), 0.5]), 0, 1, 0.01 / 0.125),
  stair,
  normalize_channels: (graph, x) => shareOfChannels(graph, graph.op("Relu", [x])),
  normalize_channels_softmax: (graph, x) => shareOfChannels(graph, graph.op("Exp", [x])),
  normalize_channels_softmax_maxval: (graph, x) => {
    const shifted = graph.op("Sub", [x, graph.op("ReduceMax", [x], { axes: [1] })]);
    return shareOfChannels(graph, graph.op("Exp", [shifted]));
  },
};

export function readActivation(section: Section, fallback: "linear" | "logistic"): Activation {
  const name = section.text("activation") ?? fallback;
  if (Object.hasOwn(ACTIVATIONS, name)) return ACTIVATIONS[name];
  section.warn(
    `the activation ${quote(name)} is unknown, so it is relu, as in Darknet`,
    "activation",
  );
  return ACTIVATIONS.relu;
}
