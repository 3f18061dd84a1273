import { check } from "../errors.ts";
import { checkBroadcastsTo } from "../geometry/broadcast.ts";
import { choice, float, int } from "../graph/attributes.ts";
import type { Builder } from "../graph/builder.ts";
import { FLOAT, input, like, NUMERIC, optional } from "../graph/inputs.ts";
import { defineOperator, type Operator, sameShape } from "../graph/operator.ts";
import type { Value } from "../graph/typed-graph.ts";
import { type DataType, isFloat } from "../tensor/data-types.ts";
import { differ, resolveAxis, sizeOf } from "../tensor/dims.ts";
import { Add, Div, Max, Min, Mul, Sub } from "./arithmetic.ts";
import { Cast } from "./cast.ts";
import { deriveScalar, marksOf } from "./derive.ts";
import { Greater, Less, Where } from "./logic.ts";
import { Abs, Erf, Exp, Relu, Sigmoid, Softplus, Tanh } from "./maths.ts";
import { Pad } from "./movement.ts";
import { ArgMax } from "./reduce.ts";
import { Reshape } from "./shape.ts";

const oneFloat = [input("X", FLOAT)] as const;

export const Clip = defineOperator("Clip", {
  inputs: [input("input", NUMERIC), optional("min", like("input")), optional("max", like("input"))],
  isElementwise: true,
  shapes([x, ...bounds]) {
    check(
      !bounds.some((bound) => bound && differ(sizeOf(bound.dims), 1)),
      "min and max must be scalars",
    );
    return [x.dims];
  },
  expand(build, [x, ...bounds]) {
    const [min, max] = bounds.map((bound) => bound && build.op(Reshape, [bound, build.ints([])]));
    const raised = min ? build.op(Max, [x, min]) : x;
    return [max ? build.op(Min, [raised, max]) : raised];
  },
});

export const PRelu = defineOperator("PRelu", {
  inputs: [input("X", NUMERIC), input("slope", like("X"))],
  isElementwise: true,
  shapes([x, slope]) {
    checkBroadcastsTo(slope.dims, x.dims, "slope");
    return [x.dims];
  },
  expand(build, [x, slope]) {
    const isNegative = build.op(Less, [x, build.scalar(x, 0)]);
    return [build.op(Where, [isNegative, build.op(Mul, [x, slope]), x])];
  },
});

export const LeakyRelu = defineOperator("LeakyRelu", {
  attributes: { alpha: float(0.01) },
  inputs: oneFloat,
  isElementwise: true,
  shapes: sameShape,
  expand: (build, [x], { alpha }) => [build.op(PRelu, [x, build.scalar(x, alpha)])],
});

export const HardSigmoid = defineOperator("HardSigmoid", {
  attributes: { alpha: float(0.2), beta: float(0.5) },
  inputs: oneFloat,
  isElementwise: true,
  shapes: sameShape,
  expand(build, [x], { alpha, beta }) {
    const line = build.op(Add, [build.op(Mul, [x, build.scalar(x, alpha)]), build.scalar(x, beta)]);
    return [build.op(Clip, [line, build.scalar(x, 0), build.scalar(x, 1)])];
  },
});

export const HardSwish = defineOperator("HardSwish", {
  inputs: oneFloat,
  isElementwise: true,
  shapes: sameShape,
  expand: (build, [x]) => [
    build.op(Mul, [x, build.op(HardSigmoid, [x], { alpha: 1 / 6, beta: 0.5 })]),
  ],
});

/** SiLU, and with an alpha of 1.702 CLIP's "quick GELU". */
export const Swish = defineOperator("Swish", {
  attributes: { alpha: float(1) },
  inputs: oneFloat,
  isElementwise: true,
  shapes: sameShape,
  expand(build, [x], { alpha }) {
    const scaled = alpha === 1 ? x : build.op(Mul, [x, build.scalar(x, alpha)]);
    return [build.op(Mul, [x, build.op(Sigmoid, [scaled])])];
  },
});

export const Gelu = defineOperator("Gelu", {
  attributes: { approximate: choice(["none", "tanh"], "none") },
  inputs: oneFloat,
  isElementwise: true,
  shapes: sameShape,
  expand(build, [x], { approximate }) {
    const times = (value: typeof x, factor: number) =>
      build.op(Mul, [value, build.scalar(x, factor)]);
    const cubic = () =>
      build.op(Add, [x, times(build.op(Mul, [x, build.op(Mul, [x, x])]), 0.044715)]);
    const curve =
      approximate === "tanh"
        ? build.op(Tanh, [times(cubic(), Math.sqrt(2 / Math.PI))])
        : build.op(Erf, [times(x, Math.SQRT1_2)]);
    return [build.op(Mul, [times(x, 0.5), build.op(Add, [curve, build.scalar(x, 1)])])];
  },
});

/** `x` where it is positive, and elsewhere `alpha * (exp(x / width) - 1)`. */
function exponentialLinear(build: Builder, x: Value, alpha: number, width: number): Value {
  const apply = (operator: Operator, value: Value, constant: number) => {
    return build.op(operator, [value, build.scalar(x, constant)]);
  };
  const exponent = apply(Div, apply(Min, x, 0), width);
  // exp(t) - 1 cancels near 0, but tanh(t / 2) * (exp(t) + 1), which equals it, does not.
  const curve = build.op(Mul, [
    build.op(Tanh, [apply(Mul, exponent, 0.5)]),
    apply(Add, build.op(Exp, [exponent]), 1),
  ]);
  return build.op(Add, [build.op(Relu, [x]), apply(Mul, curve, alpha)]);
}

export const Elu = defineOperator("Elu", {
  attributes: { alpha: float(1) },
  inputs: oneFloat,
  isElementwise: true,
  shapes: sameShape,
  expand: (build, [x], { alpha }) => [exponentialLinear(build, x, alpha, 1)],
});

export const Celu = defineOperator("Celu", {
  attributes: { alpha: float(1) },
  inputs: oneFloat,
  types([x], { alpha }) {
    check(alpha !== 0, "alpha must not be 0");
    return [x.type];
  },
  isElementwise: true,
  shapes: sameShape,
  expand: (build, [x], { alpha }) => [exponentialLinear(build, x, alpha, alpha)],
});

export const Selu = defineOperator("Selu", {
  attributes: { alpha: float(1.6732631921768188), gamma: float(1.0507010221481323) },
  inputs: oneFloat,
  isElementwise: true,
  shapes: sameShape,
  expand: (build, [x], { alpha, gamma }) => [
    build.op(Mul, [build.op(Elu, [x], { alpha }), build.scalar(x, gamma)]),
  ],
});

export const Mish = defineOperator("Mish", {
  inputs: oneFloat,
  isElementwise: true,
  shapes: sameShape,
  expand: (build, [x]) => [build.op(Mul, [x, build.op(Tanh, [build.op(Softplus, [x])])])],
});

export const Softsign = defineOperator("Softsign", {
  inputs: oneFloat,
  isElementwise: true,
  shapes: sameShape,
  expand: (build, [x]) => [
    build.op(Div, [x, build.op(Add, [build.op(Abs, [x]), build.scalar(x, 1)])]),
  ],
});

export const ThresholdedRelu = defineOperator("ThresholdedRelu", {
  attributes: { alpha: float(1) },
  inputs: oneFloat,
  isElementwise: true,
  shapes: sameShape,
  expand(build, [x], { alpha }) {
    return [
      build.op(Where, [build.op(Greater, [x, build.scalar(x, alpha)]), x, build.scalar(x, 0)]),
    ];
  },
});

export const Shrink = defineOperator("Shrink", {
  attributes: { bias: float(0), lambd: float(0.5) },
  inputs: [input("input", NUMERIC)],
  isElementwise: true,
  shapes: sameShape,
  expand(build, [x], { bias, lambd }) {
    if (!isFloat(x.type as DataType)) return undefined;
    const apply = (operator: Operator, constant: number) =>
      build.op(operator, [x, build.scalar(x, constant)]);
    const upper = build.op(Where, [apply(Greater, lambd), apply(Sub, bias), build.scalar(x, 0)]);
    return [build.op(Where, [apply(Less, -lambd), apply(Add, bias), upper])];
  },
});

function alongAxis(name: string, expand?: typeof expandHardmax) {
  return defineOperator(name, {
    attributes: { axis: int(-1) },
    inputs: oneFloat,
    shapes([x], { axis }) {
      resolveAxis(axis, x.dims.length);
      return [x.dims];
    },
    expand: expand && ((build, [x], { axis }) => expand(build, x, axis)),
  });
}

export const Softmax = alongAxis("Softmax");
export const LogSoftmax = alongAxis("LogSoftmax");
export const Hardmax = alongAxis("Hardmax", expandHardmax);

function expandHardmax(build: Builder, x: Value, axis: number): Value[] | undefined {
  if (!x.dims) return undefined;
  // ArgMax refuses an empty axis. The first of equals wins, so the padding is chosen only there.
  const padding = [
    build.ints([0, 1]),
    build.scalar(x, Number.NEGATIVE_INFINITY),
    build.ints([axis]),
  ];
  const filled = (x.dims.at(axis) as number) > 0 ? x : build.op(Pad, [x, ...padding]);
  const size = deriveScalar(build, "int64", [x], (dims) => dims.at(axis) as number);
  return [
    build.op(Cast, [marksOf(build, build.op(ArgMax, [filled], { axis }), size, axis)], {
      to: x.type,
    }),
  ];
}
