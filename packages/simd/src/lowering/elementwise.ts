import type { DataType } from "@sardonyx/core";
import { BitCast } from "@sardonyx/core/internal";
import * as ops from "@sardonyx/core/operators";
import { isFloat, type Node, numbersOf, type Operator, type Value } from "@sardonyx/core/plugin";
import { codeOf, type EnumOf } from "../commands/constants.ts";
import { reshaped } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import { type View, widthOf } from "../plan/view.ts";
import { castView, combine, mapViews } from "./combine.ts";
import {
  CONVERTIBLE,
  FLOAT32,
  INTEGERS,
  type Lowering,
  lowering,
  MOVABLE,
  NUMBERS,
} from "./define.ts";
import { ARITHMETIC, linkOf, PLAIN_UNARY } from "./links.ts";

const WHOLE: readonly DataType[] = [...INTEGERS, "uint64"];
const COMBINABLE: readonly DataType[] = [...NUMBERS, "uint64"];

/**
 * Applies an operation from left to right over all the inputs, or from right to left if
 * `isSwapped`.
 */
function lowerBinary(op: EnumOf<"Binary">, isSwapped = false) {
  return (plan: SegmentPlanner, { inputs, outputs: [output] }: Node): void => {
    const views = (isSwapped ? inputs.toReversed() : inputs).map((input) =>
      plan.viewOf(input as Value),
    );
    const operand = plan.operandOf(output);
    const result = views.reduce((a, b) => combine(plan, operand, op, a, b));
    plan.bind(output, result);
  };
}

function binary(
  operator: Operator,
  types: readonly DataType[],
  op: EnumOf<"Binary">,
  isSwapped = false,
): Lowering {
  return lowering(operator, { types, lower: lowerBinary(op, isSwapped) });
}

/** A function of `x` as binary operations, in which a number stands for a constant of its type. */
type Formula = (
  x: View,
  apply: (op: EnumOf<"Binary">, a: View | number, b: View | number) => View,
) => View;

/**
 * A function of one input: of integers or booleans by `formula`, and of float64 by its own command.
 * float32 is a link.
 */
function unary(operator: Operator, types: readonly DataType[], formula?: Formula): Lowering {
  return lowering(operator, {
    types,
    lower(plan, { inputs, outputs: [output] }) {
      const x = plan.viewOf(inputs[0] as Value);
      const viewOf = (operand: View | number) =>
        typeof operand === "number" ? plan.scalar(x.type, operand) : operand;
      const name = PLAIN_UNARY.get(operator);
      const result =
        formula && !(x.type === "float64" && name)
          ? formula(x, (op, a, b) => combine(plan, x, op, viewOf(a), viewOf(b)))
          : mapViews(plan, x, [x], (nest, work) =>
              plan.emit(
                "map_doubles",
                { nest, span: work.span, op: codeOf("Unary", name as EnumOf<"Unary">) },
                work,
              ),
            );
      plan.bind(output, result);
    },
  });
}

/** An operator that runs only as a link of a chain, which the segment sees to. */
function linkOnly(operator: Operator): Lowering {
  return lowering(operator, {
    types: FLOAT32,
    limitation: (node) => !linkOf(node, node.inputs[0] as Value) && "it only for float32",
    lower() {},
  });
}

const SIGNED: readonly DataType[] = ["float32", "float64", "int64", "int32", "int16", "int8"];
/** The sources that would be rounded twice on their way through float32, by target. */
const ROUNDED_TWICE: Partial<Record<DataType, readonly string[]>> = {
  float16: ["float64"],
  bfloat16: ["float64", "int64", "int32", "uint32"],
};

const Cast = lowering(ops.Cast, {
  types: CONVERTIBLE,
  limitation({ inputs: [{ type }], attributes: { to } }) {
    return (
      (!CONVERTIBLE.includes(to) || ROUNDED_TWICE[to]?.includes(type)) &&
      `no cast from ${type} to ${to}`
    );
  },
  lower: (plan, { inputs: [x], outputs: [y], attributes: { to } }) =>
    plan.bind(y, castView(plan, plan.viewOf(x), to)),
});

/** What a chain cannot do: a base that is not float32, or an exponent that is an integer tensor. */
const Pow = lowering(ops.Pow, {
  types: NUMBERS,
  limitation({ inputs: [base, exponent] }) {
    const exponents = isFloat(base.type as DataType) ? NUMBERS : INTEGERS;
    return !exponents.includes(exponent.type as DataType) && `no ${exponent.type} exponent for it`;
  },
  lower(plan, { inputs: [x, y], outputs: [z] }) {
    const { type, dims } = plan.operandOf(z);
    const wide = { type: isFloat(type) ? "float64" : "int64", dims } as const;
    const [base, exponent] = [x, y].map((input) => castView(plan, plan.viewOf(input), wide.type));
    const isSquare = y.constant?.size === 1 && numbersOf(y.constant)[0] === 2;
    const power = isSquare
      ? combine(plan, wide, "mul", base, base)
      : combine(plan, wide, "pow", base, exponent);
    plan.bind(z, castView(plan, power, type));
  },
});

const Where = lowering(ops.Where, {
  types: MOVABLE,
  typedInput: 1,
  lower(plan, { inputs, outputs: [y] }) {
    const output = plan.operandOf(y);
    const width = widthOf(output.type);
    const views = (inputs as readonly Value[]).map((input) => plan.viewOf(input));
    plan.bind(
      y,
      mapViews(plan, output, views, (nest, work) =>
        plan.emit("where", { nest, span: work.span, width }, work),
      ),
    );
  },
});

function clip(plan: SegmentPlanner, x: Value, y: Value, least: View, most: View): void {
  plan.bind(y, combine(plan, plan.operandOf(y), "max", plan.viewOf(x), least, ["min", most]));
}

const Clip = lowering(ops.Clip, {
  types: NUMBERS,
  limitation(node) {
    const [x, least, most] = node.inputs;
    return (
      !linkOf(node, x) &&
      !(x.type !== "float32" && least && most) &&
      "it for float32 with constant bounds, or else with both"
    );
  },
  lower(plan, { inputs: [x, ...bounds], outputs: [y] }) {
    const [least, most] = bounds.map((bound) => reshaped(plan, plan.viewOf(bound as Value), []));
    clip(plan, x, y, least, most);
  },
});

const Mod = lowering(ops.Mod, {
  types: COMBINABLE,
  limitation: ({ inputs: [a], attributes }) =>
    isFloat(a.type as DataType) && !attributes.fmod && "it for floats only with fmod",
  lower: (plan, node) => lowerBinary(node.attributes.fmod ? "fmod" : "mod")(plan, node),
});

const linked = [
  ...PLAIN_UNARY.keys(),
  ops.LeakyRelu,
  ops.HardSigmoid,
  ops.Swish,
  ops.Gelu,
  ops.PRelu,
  ops.ThresholdedRelu,
  ops.Shrink,
];
const OF_DOUBLES = [ops.Floor, ops.Ceil, ops.Round, ops.Sqrt, ops.Reciprocal, ops.Exp, ops.Tanh];
const arithmetic = [ops.Add, ops.Sub, ops.Mul, ops.Div, ops.Max, ops.Min];

/** Where an operator comes twice, the later entry holds. */
export const elementwise: readonly Lowering[] = [
  ...linked.map((operator) => linkOnly(operator)),
  Clip,
  Pow,
  ...arithmetic.map((operator) =>
    binary(operator, COMBINABLE, ARITHMETIC.get(operator) as EnumOf<"Binary">),
  ),
  Mod,
  binary(ops.Equal, [...COMBINABLE, "bool"], "equal"),
  binary(ops.Less, COMBINABLE, "less"),
  binary(ops.LessOrEqual, COMBINABLE, "less_or_equal"),
  binary(ops.Greater, COMBINABLE, "less", true),
  binary(ops.GreaterOrEqual, COMBINABLE, "less_or_equal", true),
  binary(ops.And, ["bool"], "and"),
  binary(ops.Or, ["bool"], "or"),
  binary(ops.Xor, ["bool"], "xor"),
  ...OF_DOUBLES.map((operator) => unary(operator, ["float32", "float64"])),
  unary(ops.Not, ["bool"], (x, apply) => apply("xor", x, 1)),
  unary(ops.Neg, SIGNED, (x, apply) => apply("sub", 0, x)),
  unary(ops.Abs, SIGNED, (x, apply) => apply("max", x, apply("sub", 0, x))),
  unary(ops.Relu, SIGNED, (x, apply) => apply("max", x, 0)),
  lowering(ops.Sign, {
    types: SIGNED.filter((type) => type !== "float64"),
    lower: (plan, { inputs: [x], outputs: [y] }) =>
      clip(plan, x, y, plan.scalar(x.type as DataType, -1), plan.scalar(x.type as DataType, 1)),
  }),
  lowering(ops.IsNaN, {
    types: ["float32", "float64"],
    lower: (plan, { inputs: [x], outputs: [y] }) =>
      plan.bind(y, combine(plan, plan.operandOf(y), "not_equal", plan.viewOf(x), plan.viewOf(x))),
  }),
  binary(ops.BitwiseAnd, WHOLE, "and"),
  binary(ops.BitwiseOr, WHOLE, "or"),
  binary(ops.BitwiseXor, WHOLE, "xor"),
  unary(ops.BitwiseNot, WHOLE, (x, apply) => apply("xor", x, -1)),
  lowering(ops.BitShift, {
    types: WHOLE,
    lower: (plan, node) =>
      lowerBinary(node.attributes.direction === "LEFT" ? "shift_left" : "shift_right")(plan, node),
  }),
  lowering(BitCast, {
    types: MOVABLE,
    lower: (plan, { inputs: [x], outputs: [y], attributes }) =>
      plan.bind(y, { ...plan.viewOf(x), type: attributes.to }),
  }),
  Cast,
  Where,
];
