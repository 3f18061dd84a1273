import { check } from "../errors.ts";
import { checkBroadcastsTo } from "../geometry/broadcast.ts";
import { dataType, flag, float, int, ints } from "../graph/attributes.ts";
import type { Builder } from "../graph/builder.ts";
import { FLOAT, input, like, optional } from "../graph/inputs.ts";
import { defineOperator, type Operand } from "../graph/operator.ts";
import type { Value } from "../graph/typed-graph.ts";
import { type Dims, mayMatch, resolveAxes, resolveAxis } from "../tensor/dims.ts";
import { Add, Div, Max, Mul, Pow, Sub } from "./arithmetic.ts";
import { Cast } from "./cast.ts";
import { axesFrom } from "./derive.ts";
import { Abs, Reciprocal, Sqrt } from "./maths.ts";
import { Transpose } from "./movement.ts";
import { AveragePool } from "./pool.ts";
import { ReduceL1, ReduceL2, ReduceMax, ReduceMean } from "./reduce.ts";
import { Reshape, Shape, Unsqueeze } from "./shape.ts";

/** Gives a vector with a value for each channel the trailing axes that broadcast it over `x`. */
function perChannel(build: Builder, vector: Value, x: Value): Value {
  const spatial = axesFrom(build, x, 2);
  return build.op(Unsqueeze, [vector, build.op(Sub, [spatial, build.scalar(spatial, 1)])]);
}

export const BatchNormalization = defineOperator("BatchNormalization", {
  attributes: { epsilon: float(1e-5), momentum: float(0.9), training_mode: flag(false) },
  inputs: [
    input("X", FLOAT),
    input("scale", FLOAT),
    input("B", like("scale")),
    input("input_mean", FLOAT),
    input("input_var", like("input_mean")),
  ],
  outputs: 3,
  types([x, , , mean], { training_mode }, { outputs }) {
    check(training_mode || outputs.length === 1, "it has running statistics only in training mode");
    return [x.type, mean.type, mean.type];
  },
  shapes([x, ...vectors]) {
    const channels = [x.dims[1] ?? 1];
    const fit = x.dims.length > 0 && vectors.every(({ dims }) => mayMatch(dims, channels));
    check(fit, "scale, bias, mean and variance must each have one value for each channel");
    return [x.dims, channels, channels];
  },
  expand(build, [x, ...vectors], { epsilon, training_mode }) {
    if (training_mode) return undefined;
    const [scale, bias, mean, variance] = vectors.map((vector) =>
      build.op(Cast, [vector], { to: x.type }),
    );
    const deviation = build.op(Sqrt, [build.op(Add, [variance, build.scalar(x, epsilon)])]);
    const factor = build.op(Div, [scale, deviation]);
    const shift = build.op(Sub, [bias, build.op(Mul, [mean, factor])]);
    return [
      build.op(Add, [
        build.op(Mul, [x, perChannel(build, factor, x)]),
        perChannel(build, shift, x),
      ]),
    ];
  },
});

function moments(
  build: Builder,
  x: Value,
  axes: Value,
): { mean: Value; centred: Value; variance: Value } {
  const mean = build.op(ReduceMean, [x, axes]);
  const centred = build.op(Sub, [x, mean]);
  return {
    mean,
    centred,
    variance: build.op(ReduceMean, [build.op(Mul, [centred, centred]), axes]),
  };
}

export const LayerNormalization = defineOperator("LayerNormalization", {
  attributes: { axis: int(-1), epsilon: float(1e-5), stash_type: dataType("float32") },
  inputs: [input("X", FLOAT), input("Scale", like("X")), optional("B", like("X"))],
  outputs: 3,
  types: ([x], { stash_type }) => [x.type, stash_type, stash_type],
  shapes([{ dims }, scale, bias], attributes) {
    const first = resolveAxis(attributes.axis, dims.length);
    checkBroadcastsTo(scale.dims, dims, "Scale");
    if (bias) checkBroadcastsTo(bias.dims, dims, "B");
    const statistics = dims.map((size, axis) => (axis < first ? size : 1));
    return [dims, statistics, statistics];
  },
  expand(build, [x, scale, bias], { axis, epsilon, stash_type }) {
    const { mean, centred, variance } = moments(build, x, axesFrom(build, x, axis));
    const inverse = build.op(Reciprocal, [
      build.op(Sqrt, [build.op(Add, [variance, build.scalar(x, epsilon)])]),
    ]);
    const scaled = build.op(Mul, [build.op(Mul, [centred, inverse]), scale]);
    const statistics = [mean, inverse].map((statistic) =>
      build.op(Cast, [statistic], { to: stash_type }),
    );
    return [bias ? build.op(Add, [scaled, bias]) : scaled, ...statistics];
  },
});

/**
 * The shape rule of an input with a channel axis, and of any vectors that have a value for each
 * channel.
 */
function channelledShape([{ dims }, ...vectors]: readonly Operand[]): Dims[] {
  check(dims.length >= 2, "the input needs a batch axis and a channel axis");
  const fit = vectors.every((vector) => mayMatch(vector.dims, [dims[1]]));
  check(fit, "scale and bias must each have one value for each channel");
  return [dims];
}

function reshapeLike(build: Builder, value: Value, model: Value): Value {
  return build.op(Reshape, [value, build.op(Shape, [model])], { allowzero: true });
}

/** `groups` is a size in Reshape's terms, so 0 makes a group of each channel. */
function normaliseGroups(
  build: Builder,
  [x, scale, bias]: readonly Value[],
  groups: number,
  epsilon: number,
): Value[] {
  const rows = build.op(Reshape, [x, build.ints([0, groups, -1])]);
  const normalised = build.op(LayerNormalization, [rows, build.scalar(x, 1)], { epsilon });
  const restored = reshapeLike(build, normalised, x);
  return [
    build.op(Add, [
      build.op(Mul, [restored, perChannel(build, scale, x)]),
      perChannel(build, bias, x),
    ]),
  ];
}

export const InstanceNormalization = defineOperator("InstanceNormalization", {
  attributes: { epsilon: float(1e-5) },
  inputs: [input("input", FLOAT), input("scale", like("input")), input("B", like("input"))],
  shapes: channelledShape,
  expand: (build, inputs, { epsilon }) => normaliseGroups(build, inputs, 0, epsilon),
});

/** It never computes in less than float32 or the input's type, whatever `stash_type` asks. */
export const GroupNormalization = defineOperator("GroupNormalization", {
  attributes: { epsilon: float(1e-5), num_groups: int(), stash_type: dataType("float32") },
  inputs: [input("X", FLOAT), input("scale", like("X")), input("bias", like("X"))],
  shapes(inputs, { num_groups }) {
    const divides = num_groups >= 1 && !(inputs[0].dims[1] % num_groups > 0);
    check(divides, () => `num_groups ${num_groups} does not divide the number of channels`);
    return channelledShape(inputs);
  },
  expand: (build, inputs, { epsilon, num_groups }) =>
    normaliseGroups(build, inputs, num_groups, epsilon),
});

const rootMeanSquare = {
  attributes: { axis: int(-1), epsilon: float(1e-5), stash_type: dataType("float32") },
  inputs: [input("X", FLOAT), input("scale", FLOAT)],
  shapes([{ dims }, scale]: readonly [Operand, Operand], attributes: { axis: number }) {
    const first = resolveAxis(attributes.axis, dims.length);
    checkBroadcastsTo(scale.dims, dims, "scale");
    return [dims, dims.map((size, axis) => (axis < first ? size : 1))];
  },
} as const;

function rootOfMeanSquare(
  build: Builder,
  x: Value,
  { axis, epsilon }: { axis: number; epsilon: number },
): Value {
  const meanSquare = build.op(ReduceMean, [build.op(Mul, [x, x]), axesFrom(build, x, axis)]);
  return build.op(Sqrt, [build.op(Add, [meanSquare, build.scalar(x, epsilon)])]);
}

export const RMSNormalization = defineOperator("RMSNormalization", {
  ...rootMeanSquare,
  types: ([, scale]) => [scale.type],
  expand(build, [x, scale], attributes) {
    const normalised = build.op(Div, [x, rootOfMeanSquare(build, x, attributes)]);
    return [build.op(Mul, [build.op(Cast, [normalised], { to: scale.type }), scale])];
  },
});

/**
 * onnxruntime's RMSNormalization, which it keeps in the default domain. It also gives the inverse
 * of the root.
 */
export const SimplifiedLayerNormalization = defineOperator("SimplifiedLayerNormalization", {
  ...rootMeanSquare,
  outputs: 2,
  types: ([, scale], { stash_type }) => [scale.type, stash_type],
  expand(build, [x, scale], attributes) {
    const inverse = build.op(Reciprocal, [rootOfMeanSquare(build, x, attributes)]);
    return [
      build.op(RMSNormalization, [x, scale], attributes),
      build.op(Cast, [inverse], { to: attributes.stash_type }),
    ];
  },
});

export const MeanVarianceNormalization = defineOperator("MeanVarianceNormalization", {
  attributes: { axes: ints([0, 2, 3]) },
  inputs: [input("X", FLOAT)],
  shapes([{ dims }], { axes }) {
    resolveAxes(axes, dims.length);
    return [dims];
  },
  expand(build, [x], { axes }) {
    const { centred, variance } = moments(build, x, build.ints(axes));
    return [
      build.op(Div, [centred, build.op(Add, [build.op(Sqrt, [variance]), build.scalar(x, 1e-9)])]),
    ];
  },
});

export const LpNormalization = defineOperator("LpNormalization", {
  attributes: { axis: int(-1), p: int(2) },
  inputs: [input("input", FLOAT)],
  types([x], { p }) {
    check(p === 1 || p === 2, () => `p is ${p}, not 1 or 2`);
    return [x.type];
  },
  shapes([{ dims }], { axis }) {
    resolveAxis(axis, dims.length);
    return [dims];
  },
  expand(build, [x], { axis, p }) {
    const axes = build.ints([axis]);
    const tiny = build.scalar(x, x.type === "float64" ? 2 ** -1022 : 2 ** -126);
    const divide = (value: Value, divisor: Value) =>
      build.op(Div, [value, build.op(Max, [divisor, tiny])]);
    // Dividing by the largest magnitude first keeps the norm from overflowing or vanishing.
    const scaled = divide(x, build.op(ReduceMax, [build.op(Abs, [x]), axes]));
    return [divide(scaled, build.op(p === 1 ? ReduceL1 : ReduceL2, [scaled, axes]))];
  },
});

/**
 * A pooling visits its padding too, so a window far wider than any model's is left to the kernel.
 */
const WIDEST_POOLED_LRN = 256;

export const LRN = defineOperator("LRN", {
  attributes: { alpha: float(1e-4), beta: float(0.75), bias: float(1), size: int() },
  inputs: [input("X", FLOAT)],
  types([x], { size }) {
    check(size >= 1, () => `size is ${size}, but must be at least 1`);
    return [x.type];
  },
  shapes: channelledShape,
  expand(build, [x], { alpha, beta, bias, size }) {
    if (size > WIDEST_POOLED_LRN) return undefined;
    const swap = (value: Value) => build.op(Transpose, [value], { perm: [0, 2, 1] });
    const squares = swap(build.op(Reshape, [build.op(Mul, [x, x]), build.ints([0, 0, -1])]));
    const pads = [Math.floor((size - 1) / 2), Math.floor(size / 2)];
    const means = build.op(AveragePool, [squares], {
      kernel_shape: [size],
      pads,
      count_include_pad: true,
    });
    const base = build.op(Add, [
      build.op(Mul, [means, build.scalar(x, alpha)]),
      build.scalar(x, bias),
    ]);
    return [
      build.op(Div, [x, reshapeLike(build, swap(build.op(Pow, [base, build.scalar(x, beta)])), x)]),
    ];
  },
});
