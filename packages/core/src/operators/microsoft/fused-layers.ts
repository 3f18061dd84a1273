import { check } from "../../errors.ts";
import { checkBroadcastsTo } from "../../geometry/broadcast.ts";
import { matMulGeometry } from "../../geometry/matmul.ts";
import { choice, flag, float, floats, int, ints, maybe } from "../../graph/attributes.ts";
import { FLOAT, input, like, optional } from "../../graph/inputs.ts";
import { defineOperator, type Operator } from "../../graph/operator.ts";
import type { Value } from "../../graph/typed-graph.ts";
import { allAxes, type Dims } from "../../tensor/dims.ts";
import {
  Clip,
  Elu,
  HardSigmoid,
  HardSwish,
  LeakyRelu,
  Selu,
  Softsign,
  ThresholdedRelu,
} from "../activation.ts";
import { Mul } from "../arithmetic.ts";
import { plus } from "../attention-parts.ts";
import { Conv } from "../convolution.ts";
import { reshapeTo, ruledShape } from "../derive.ts";
import { Gather } from "../gather.ts";
import { Relu, Sigmoid, Softplus, Tanh } from "../maths.ts";
import { Gemm, MatMul } from "../matmul.ts";
import { Transpose } from "../movement.ts";
import { LayerNormalization } from "../normalisation.ts";
import { windowAttributes } from "../window-attributes.ts";
import { countWords, domain, embeddedDims, sumOfEmbeddings } from "./parts.ts";

/**
 * Moves the first axis to be the rows if the batch is transposed, and then swaps rows and columns.
 * A vector stays.
 */
function operandOrder(rank: number, isTransposed: boolean, isBatchTransposed: boolean): number[] {
  const axes = allAxes(rank);
  if (rank < 2) return axes;
  if (isBatchTransposed) axes.splice(-1, 0, axes.shift() as number);
  return isTransposed ? [...axes.slice(0, -2), ...axes.slice(-2).reverse()] : axes;
}

export const FusedMatMul = defineOperator("FusedMatMul", {
  domain,
  attributes: {
    alpha: float(1),
    transA: flag(false),
    transB: flag(false),
    transBatchA: flag(false),
    transBatchB: flag(false),
  },
  inputs: [input("A", FLOAT), input("B", like("A"))],
  shapes([a, b], { transA, transB, transBatchA, transBatchB }) {
    const oriented = (dims: Dims, ...flags: [boolean, boolean]) =>
      operandOrder(dims.length, ...flags).map((axis) => dims[axis]);
    return [
      matMulGeometry(oriented(a.dims, transA, transBatchA), oriented(b.dims, transB, transBatchB))
        .output,
    ];
  },
  expand(build, [a, b], { alpha, transA, transB, transBatchA, transBatchB }) {
    const oriented = (x: Value, ...flags: [boolean, boolean]) => {
      if (!flags.includes(true)) return x;
      return x.dims && build.op(Transpose, [x], { perm: operandOrder(x.dims.length, ...flags) });
    };
    const operands = [oriented(a, transA, transBatchA), oriented(b, transB, transBatchB)];
    if (operands.includes(undefined)) return undefined;
    const product = build.op(MatMul, operands);
    return [alpha === 1 ? product : build.op(Mul, [product, build.scalar(product, alpha)])];
  },
});

/** The activations that onnxruntime's optimiser fuses. */
const ACTIVATIONS = {
  Elu,
  HardSigmoid,
  HardSwish,
  LeakyRelu,
  Relu,
  Selu,
  Sigmoid,
  Softplus,
  Softsign,
  Tanh,
  ThresholdedRelu,
};
type Activation = keyof typeof ACTIVATIONS;
const ACTIVATION_NAMES = Object.keys(ACTIVATIONS) as Activation[];

/** `Z` is added before the activation, whose parameters come in the order of its attributes. */
export const FusedConv = defineOperator("FusedConv", {
  domain,
  isAlwaysExpanded: true,
  attributes: {
    ...windowAttributes,
    group: int(1),
    kernel_shape: maybe(ints()),
    activation: maybe(choice([...ACTIVATION_NAMES, "Clip"])),
    activation_params: floats([]),
  },
  inputs: [
    input("X", FLOAT),
    input("W", like("X")),
    optional("B", like("X")),
    optional("Z", like("X")),
  ],
  expand(build, [x, w, b, z], { activation, activation_params, ...window }) {
    const sum = plus(build, build.op(Conv, [x, w, b], window), z);
    if (!activation) return [sum];
    if (activation === "Clip") {
      return [build.op(Clip, [sum, ...activation_params.map((bound) => build.scalar(sum, bound))])];
    }
    const operator: Operator = ACTIVATIONS[activation];
    const parameters = Object.keys(operator.attributes).map((name, index) => [
      name,
      activation_params[index],
    ]);
    return [build.op(operator, [sum], Object.fromEntries(parameters))];
  },
});

export const FusedGemm = defineOperator("FusedGemm", {
  domain,
  isAlwaysExpanded: true,
  attributes: {
    alpha: float(1),
    beta: float(1),
    transA: flag(false),
    transB: flag(false),
    activation: choice(ACTIVATION_NAMES),
    activation_alpha: maybe(float()),
    activation_beta: maybe(float()),
    activation_gamma: maybe(float()),
  },
  inputs: [input("A", FLOAT), input("B", like("A")), optional("C", like("A"))],
  expand(build, inputs, attributes) {
    const {
      activation,
      activation_alpha: alpha,
      activation_beta: beta,
      activation_gamma: gamma,
      ...gemm
    } = attributes;
    const operator: Operator = ACTIVATIONS[activation];
    return [build.op(operator, [build.op(Gemm, inputs, gemm)], { alpha, beta, gamma })];
  },
});

/**
 * BERT's first layer. It also gives the number of words in each item, and the sum that it
 * normalised.
 */
export const EmbedLayerNormalization = defineOperator("EmbedLayerNormalization", {
  domain,
  attributes: { epsilon: float(1e-12), mask_index_type: int(1) },
  inputs: [
    input("input_ids", ["int32"]),
    optional("segment_ids", ["int32"]),
    input("word_embedding", FLOAT),
    input("position_embedding", like("word_embedding")),
    optional("segment_embedding", like("word_embedding")),
    input("gamma", like("word_embedding")),
    input("beta", like("word_embedding")),
    optional("mask", ["int32"]),
    optional("position_ids", ["int32"]),
  ],
  outputs: 3,
  types([, segmentIds, { type }, , segments]) {
    check(!segmentIds === !segments, "segment_ids and segment_embedding must be given together");
    return [type, "int32", type];
  },
  shapes(inputs) {
    const [sum, counts] = embeddedDims(inputs);
    const [ids, , , , , , , , positionIds] = inputs;
    if (positionIds) checkBroadcastsTo(positionIds.dims, ids.dims, "position_ids");
    return [sum, counts, sum];
  },
  expand(
    build,
    [ids, segmentIds, words, positions, segments, gamma, beta, mask, positionIds],
    { epsilon },
    node,
  ) {
    const shape = ruledShape(build, node);
    const tables = { words, positions, segments };
    const rows = { words: ids, positions: positionIds, segments: segmentIds };
    const embedded = sumOfEmbeddings(build, rows, (table, picks) =>
      build.op(Gather, [tables[table], picks]),
    );
    const sum = reshapeTo(build, embedded, shape);
    return [
      build.op(LayerNormalization, [sum, gamma, beta], { epsilon }),
      countWords(build, ids, mask),
      sum,
    ];
  },
});
