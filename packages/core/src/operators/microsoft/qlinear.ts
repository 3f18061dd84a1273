// What onnxruntime's quantiser writes in its QOperator format, beside the standard QLinearConv and
// QLinearMatMul.

import { check } from "../../errors.ts";
import { flag, float, int } from "../../graph/attributes.ts";
import type { Builder } from "../../graph/builder.ts";
import { BOOL, input, like, optional, variadic } from "../../graph/inputs.ts";
import { defineOperator, type Operator } from "../../graph/operator.ts";
import type { Value } from "../../graph/typed-graph.ts";
import { cast } from "../../tensor/cast.ts";
import type { DataType } from "../../tensor/data-types.ts";
import { allAxes } from "../../tensor/dims.ts";
import { Tensor } from "../../tensor/tensor.ts";
import { LeakyRelu, Softmax } from "../activation.ts";
import { Add, Div, Mul, Sub } from "../arithmetic.ts";
import { plus } from "../attention-parts.ts";
import { Cast } from "../cast.ts";
import { reshapeTo } from "../derive.ts";
import { Gather } from "../gather.ts";
import { Range } from "../generate.ts";
import { Where } from "../logic.ts";
import { Sigmoid } from "../maths.ts";
import { Concat, Transpose } from "../movement.ts";
import { AveragePool, GlobalAveragePool } from "../pool.ts";
import { DequantizeLinear, MatMulInteger, QuantizeLinear } from "../quantisation.ts";
import { ReduceMean } from "../reduce.ts";
import { Flatten, Shape, Size } from "../shape.ts";
import { poolAttributes } from "../window-attributes.ts";
import { BYTE, expanded, toChannelsFirst, toChannelsLast } from "./parts.ts";

/**
 * The inputs for the scale and the zero point of a tensor that has the type of the input `model`.
 */
function scaling(name: string, model = name) {
  return [
    input(`${name}_scale`, ["float32"]),
    optional(`${name}_zero_point`, like(model)),
  ] as const;
}

/**
 * Computes in floats. `operands` are in threes of levels, scale and zero point; `result` is a scale
 * and zero point.
 */
function inFloats(
  build: Builder,
  operands: readonly (Value | undefined)[],
  result: readonly (Value | undefined)[],
  compute: (...reals: Value[]) => Value,
): Value[] {
  const reals = allAxes(operands.length / 3).map((index) =>
    build.op(DequantizeLinear, operands.slice(3 * index, 3 * index + 3)),
  );
  return [
    build.op(QuantizeLinear, [compute(...reals), ...result], { output_dtype: operands[0]?.type }),
  ];
}

const unaryInputs = [input("X", BYTE), ...scaling("X"), ...scaling("Y", "X")] as const;

function unary(
  build: Builder,
  inputs: readonly (Value | undefined)[],
  compute: (x: Value) => Value,
): Value[] {
  return inFloats(build, inputs.slice(0, 3), inputs.slice(3), compute);
}

/**
 * A function of one level is looked up in a table of all 256, in which negative levels count from
 * the end.
 */
function byTable(
  build: Builder,
  [x, ...scalings]: readonly (Value | undefined)[],
  compute: (x: Value) => Value,
): Value[] {
  const levels = build.constant(cast(new Tensor("uint8", allAxes(256)), x?.type as DataType));
  const [table] = unary(build, [levels, ...scalings], compute);
  return [build.op(Gather, [table, build.op(Cast, [x], { to: "int32" })])];
}

function binary(operator: Operator) {
  return defineOperator(`QLinear${operator.name}`, {
    ...expanded,
    inputs: [
      input("A", BYTE),
      ...scaling("A"),
      input("B", like("A")),
      ...scaling("B"),
      ...scaling("C", "A"),
    ],
    expand: (build, inputs) =>
      inFloats(build, inputs.slice(0, 6), inputs.slice(6), (...reals) => build.op(operator, reals)),
  });
}

export const QLinearAdd = binary(Add);
export const QLinearMul = binary(Mul);

export const QLinearSigmoid = defineOperator("QLinearSigmoid", {
  ...expanded,
  inputs: unaryInputs,
  expand: (build, inputs) => byTable(build, inputs, (x) => build.op(Sigmoid, [x])),
});

export const QLinearLeakyRelu = defineOperator("QLinearLeakyRelu", {
  ...expanded,
  attributes: { alpha: float(0.01) },
  inputs: unaryInputs,
  expand: (build, inputs, attributes) =>
    byTable(build, inputs, (x) => build.op(LeakyRelu, [x], attributes)),
});

/**
 * `opset` is that of the Softmax that it stands for. Before 13, that worked on `axis` and all later
 * axes together.
 */
export const QLinearSoftmax = defineOperator("QLinearSoftmax", {
  ...expanded,
  attributes: { axis: int(-1), opset: int() },
  inputs: unaryInputs,
  expand: (build, inputs, { axis, opset }) =>
    unary(build, inputs, (x) => {
      if (opset >= 13) return build.op(Softmax, [x], { axis });
      return reshapeTo(
        build,
        build.op(Softmax, [build.op(Flatten, [x], { axis })]),
        build.op(Shape, [x]),
      );
    }),
});

export const QLinearGlobalAveragePool = defineOperator("QLinearGlobalAveragePool", {
  ...expanded,
  attributes: { channels_last: flag(false) },
  inputs: unaryInputs,
  expand: (build, inputs, { channels_last }) =>
    unary(build, inputs, (x) => {
      if (!channels_last) return build.op(GlobalAveragePool, [x]);
      const rank = build.op(Size, [build.op(Shape, [x])]);
      const one = build.scalar(rank, 1);
      return build.op(ReduceMean, [x, build.op(Range, [one, build.op(Sub, [rank, one]), one])]);
    }),
});

export const QLinearAveragePool = defineOperator("QLinearAveragePool", {
  ...expanded,
  attributes: { ...poolAttributes, count_include_pad: flag(false), channels_last: flag(false) },
  inputs: unaryInputs,
  expand: (build, inputs, { channels_last, ...window }) =>
    unary(build, inputs, (x) => {
      if (!channels_last) return build.op(AveragePool, [x], window);
      const rank = window.kernel_shape.length + 2;
      return toChannelsLast(
        build,
        build.op(AveragePool, [toChannelsFirst(build, x, rank)], window),
        rank,
      );
    }),
});

export const QLinearConcat = defineOperator("QLinearConcat", {
  ...expanded,
  attributes: { axis: int() },
  inputs: [
    input("Y_scale", ["float32"]),
    input("Y_zero_point", BYTE),
    variadic("inputs", "any value"),
  ],
  types([, zero, ...operands]) {
    check(
      operands.length > 0 && operands.length % 3 === 0,
      "each tensor must come with a scale and a zero point",
    );
    return [zero.type];
  },
  expand: (build, [scale, zero, ...operands], attributes) =>
    inFloats(build, operands, [scale, zero], (...reals) => build.op(Concat, reals, attributes)),
});

export const QLinearWhere = defineOperator("QLinearWhere", {
  ...expanded,
  inputs: [
    input("condition", BOOL),
    input("X", BYTE),
    ...scaling("X"),
    input("Y", like("X")),
    ...scaling("Y"),
    ...scaling("Z", "X"),
  ],
  types: ([, x]) => [x.type],
  expand: (build, [condition, ...inputs]) =>
    inFloats(build, inputs.slice(0, 6), inputs.slice(6), (x, y) =>
      build.op(Where, [condition, x, y]),
    ),
});

/** `C` is in the units of the integer sums. Without `y_scale`, the result is float32. */
export const QGemm = defineOperator("QGemm", {
  ...expanded,
  attributes: { alpha: float(1), transA: flag(false), transB: flag(false) },
  inputs: [
    input("A", BYTE),
    ...scaling("A"),
    input("B", BYTE),
    ...scaling("B"),
    optional("C", ["int32"]),
    optional("y_scale", ["float32"]),
    optional("y_zero_point", BYTE),
  ],
  types([, , , , , , , scale, zero]) {
    check(!scale === !zero, "y_scale and y_zero_point must be given together");
    return [zero?.type ?? "float32"];
  },
  expand(build, [a, aScale, aZero, b, bScale, bZero, c, yScale, yZero], { alpha, transA, transB }) {
    const oriented = (matrix: Value, isTransposed: boolean) =>
      isTransposed ? build.op(Transpose, [matrix]) : matrix;
    const products = build.op(MatMulInteger, [
      oriented(a, transA),
      oriented(b, transB),
      aZero,
      bZero,
    ]);
    const sums = build.op(Cast, [plus(build, products, c)], { to: "float32" });
    const unit = build.op(Mul, [build.op(Mul, [build.scalar(aScale, alpha), aScale]), bScale]);
    if (!yScale) return [build.op(Mul, [sums, unit])];
    const levels = build.op(Mul, [sums, build.op(Div, [unit, yScale])]);
    return [build.op(QuantizeLinear, [levels, build.scalar(yScale, 1), yZero])];
  },
});
