import { type DataType, Tensor } from "@sardonyx/core";
import { BitCast, broadcast, orderOf } from "@sardonyx/core/internal";
import * as ops from "@sardonyx/core/operators";
import { type Dims, isFloat, type Node, type Operator, type Value } from "@sardonyx/core/plugin";
import { codeOf, type EnumOf } from "../commands/constants.ts";
import { forEachPart, mergedNest, type Nest } from "../plan/nest.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import { type View, widthOf } from "../plan/view.ts";
import { divideWork, type Work } from "../plan/work.ts";
import { CONVERTIBLE, FLOAT32, INTEGERS, type Lowering, lowering, MOVABLE } from "./define.ts";
import { ARITHMETIC, linkOf, PLAIN_UNARY } from "./links.ts";
import { compute, orderAfter, typeCode } from "./steps.ts";

const NUMBERS: readonly DataType[] = ["float32", "float64", ...INTEGERS];
const WHOLE: readonly DataType[] = [...INTEGERS, "uint64"];
const COMBINABLE: readonly DataType[] = [...NUMBERS, "uint64"];
/** What a kernel that handles one element at a time costs for each. */
const SCALAR_COST = 100;

/** Makes the output of an elementwise command, and has `emit` write the command for each part of the loop. */
function mapInto(
  plan: SegmentPlanner,
  { type, dims }: { type: DataType; dims: Dims },
  operands: readonly View[],
  emit: (nest: Nest, work: Work & { span: number }) => void,
): View {
  const inputs = operands.map((view) => broadcast(view, dims));
  const output = plan.temporary(type, dims, orderAfter(inputs));
  forEachPart(mergedNest(dims, [output, ...inputs], orderOf(output)), (nest, size) =>
    emit(nest, divideWork(size, SCALAR_COST)),
  );
  return output;
}

/** A binary operation on any type. `output` gives the type and dims of the result. */
function combine(
  plan: SegmentPlanner,
  output: Pick<View, "type" | "dims">,
  op: EnumOf<"Binary">,
  a: View,
  b: View,
): View {
  if (a.type === "float32" && output.type === "bool")
    return compute(plan, broadcast(a, output.dims), [{ binary: op, other: b }], "bool");
  const fields = { op: codeOf("Binary", op), type: typeCode(a.type), output_type: typeCode(output.type) };
  return mapInto(plan, output, [a, b], (nest, work) => plan.emit("binary", { nest, span: work.span, ...fields }, work));
}

/** Applies an operation from left to right over all the inputs, or from right to left if `isSwapped`. */
function lowerBinary(op: EnumOf<"Binary">, isSwapped = false) {
  return (plan: SegmentPlanner, { inputs, outputs: [output] }: Node): void => {
    const views = (isSwapped ? inputs.toReversed() : inputs).map((input) => plan.viewOf(input as Value));
    const result = views.reduce((a, b) => combine(plan, plan.operandOf(output), op, a, b));
    plan.bind(output, result);
  };
}

function binary(operator: Operator, types: readonly DataType[], op: EnumOf<"Binary">, isSwapped = false): Lowering {
  return lowering(operator, { types, lower: lowerBinary(op, isSwapped) });
}

/** A unary operator of integers or booleans, as binary operations with a constant. */
function fromBinary(
  operator: Operator,
  types: readonly DataType[],
  build: (x: View, constant: (value: number) => View, apply: (op: EnumOf<"Binary">, a: View, b: View) => View) => View,
): Lowering {
  return lowering(operator, {
    types,
    lower(plan, { inputs, outputs: [output] }) {
      const x = plan.viewOf(inputs[0] as Value);
      const constant = (value: number) => plan.table(new Tensor(x.type, [value], []));
      const result = build(x, constant, (op, a, b) => combine(plan, plan.operandOf(output), op, a, b));
      plan.bind(output, result);
    },
  });
}

/** An operator that runs only as a link of a chain, which the segment sees to. */
function linkOnly(operator: Operator, limit = "it only for float32"): Lowering {
  return lowering(operator, {
    types: FLOAT32,
    limitation: (node) => !linkOf(node, node.inputs[0] as Value) && limit,
    lower() {},
  });
}

const SIGNED: readonly DataType[] = ["float32", "int64", "int32", "int16", "int8"];
/** The sources that would be rounded twice on their way through float32, by target. */
const ROUNDED_TWICE: Partial<Record<DataType, readonly string[]>> = {
  float16: ["float64"],
  bfloat16: ["float64", "int64", "int32", "uint32"],
};

export function castView(plan: SegmentPlanner, input: View, type: DataType): View {
  if (input.type === "float32" && type === "bool")
    return compute(
      plan,
      input,
      [
        { binary: "equal", other: 0 },
        { binary: "equal", other: 0 },
      ],
      type,
    );
  if (input.type === "float32" && type === "float16") return compute(plan, input, [], type);
  const types = { from: typeCode(input.type), to: typeCode(type) };
  return mapInto(plan, { type, dims: input.dims }, [input], (nest, work) => {
    plan.emit("cast", { nest, span: work.span, ...types }, work);
  });
}

const Cast = lowering(ops.Cast, {
  types: CONVERTIBLE,
  limitation({ inputs: [{ type }], attributes: { to } }) {
    return (!CONVERTIBLE.includes(to) || ROUNDED_TWICE[to]?.includes(type)) && `no cast from ${type} to ${to}`;
  },
  lower: (plan, { inputs: [x], outputs: [y], attributes: { to } }) => plan.bind(y, castView(plan, plan.viewOf(x), to)),
});

/** What a chain cannot do: a float64 base, or an exponent that is an integer tensor. */
const Pow = lowering(ops.Pow, {
  types: ["float32", "float64"],
  limitation: ({ inputs: [, exponent] }) =>
    !NUMBERS.includes(exponent.type as DataType) && `no ${exponent.type} exponent`,
  lower(plan, { inputs: [x, y], outputs: [z] }) {
    const [base, exponent] = [x, y].map((input) => castView(plan, plan.viewOf(input), "float64"));
    plan.bind(z, combine(plan, plan.operandOf(z), "pow", base, exponent));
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
      mapInto(plan, output, views, (nest, work) => plan.emit("where", { nest, span: work.span, width }, work)),
    );
  },
});

const Mod = lowering(ops.Mod, {
  types: COMBINABLE,
  limitation: ({ inputs: [a], attributes }) =>
    isFloat(a.type as DataType) && !attributes.fmod && "it for floats only with fmod",
  lower: (plan, node) => lowerBinary(node.attributes.fmod ? "fmod" : "mod")(plan, node),
});

const linked = [...PLAIN_UNARY.keys(), ops.LeakyRelu, ops.HardSigmoid, ops.Swish, ops.Gelu, ops.PRelu];
const arithmetic = [ops.Add, ops.Sub, ops.Mul, ops.Div, ops.Max, ops.Min];

/** Where an operator comes twice, the later entry holds. */
export const elementwise: readonly Lowering[] = [
  ...linked.map((operator) => linkOnly(operator)),
  linkOnly(ops.Clip, "it only with constant bounds"),
  Pow,
  ...arithmetic.map((operator) => binary(operator, COMBINABLE, ARITHMETIC.get(operator) as EnumOf<"Binary">)),
  Mod,
  binary(ops.Equal, [...COMBINABLE, "bool"], "equal"),
  binary(ops.Less, COMBINABLE, "less"),
  binary(ops.LessOrEqual, COMBINABLE, "less_or_equal"),
  binary(ops.Greater, COMBINABLE, "less", true),
  binary(ops.GreaterOrEqual, COMBINABLE, "less_or_equal", true),
  binary(ops.And, ["bool"], "and"),
  binary(ops.Or, ["bool"], "or"),
  binary(ops.Xor, ["bool"], "xor"),
  fromBinary(ops.Not, ["bool"], (x, constant, apply) => apply("xor", x, constant(1))),
  fromBinary(ops.Neg, SIGNED, (x, constant, apply) => apply("sub", constant(0), x)),
  fromBinary(ops.Abs, SIGNED, (x, constant, apply) => apply("max", x, apply("sub", constant(0), x))),
  fromBinary(ops.Relu, SIGNED, (x, constant, apply) => apply("max", x, constant(0))),
  binary(ops.BitwiseAnd, WHOLE, "and"),
  binary(ops.BitwiseOr, WHOLE, "or"),
  binary(ops.BitwiseXor, WHOLE, "xor"),
  fromBinary(ops.BitwiseNot, WHOLE, (x, constant, apply) => apply("xor", x, constant(-1))),
  lowering(ops.BitShift, {
    types: WHOLE,
    lower: (plan, node) => lowerBinary(node.attributes.direction === "LEFT" ? "shift_left" : "shift_right")(plan, node),
  }),
  lowering(BitCast, {
    types: MOVABLE,
    lower: (plan, { inputs: [x], outputs: [y], attributes }) =>
      plan.bind(y, { ...plan.viewOf(x), type: attributes.to }),
  }),
  Cast,
  Where,
];
