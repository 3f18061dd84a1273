// Each elementwise operator is a WGSL expression, so that any tree of them is one shader.

import type { DataType } from "@sardonyx/core";
import {
  CASTABLE,
  COMPUTABLE,
  declinesFormula,
  FLOAT,
  type TypeSet,
} from "@sardonyx/core/internal";
import * as op from "@sardonyx/core/operators";
import type { InputSpec, Node, Operator, TypedOperator } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { map } from "../shaders/map.ts";
import { converted } from "../wgsl/cast.ts";
import { call, floatLiteral, wrapped, zeroOf } from "../wgsl/types.ts";

/** A Max or Min of more takes several dispatches. */
const MOST_INPUTS = 4;

/** `inputs` are the names of variables, and `types` are theirs. An omitted input has neither. */
type Express<A> = (inputs: readonly string[], types: readonly DataType[], attributes: A) => string;

interface Rule {
  readonly types: TypeSet;
  readonly express: Express<Node["attributes"]>;
}

function rule<A>(
  operator: TypedOperator<A, readonly InputSpec[]>,
  types: TypeSet,
  express: Express<A>,
): [Operator, Rule] {
  return [operator, { types, express: express as Rule["express"] }];
}

/** An operator that the library has for every type. */
function arithmetic(operator: Operator, name: string): [Operator, Rule] {
  return [
    operator,
    { types: COMPUTABLE, express: (inputs, [type]) => call(name, type, ...inputs) },
  ];
}

/**
 * Compilers regroup floats across nodes: unless settled, (x + c) - c becomes x, and x - x becomes 0
 * even for NaN.
 */
function binary(operator: Operator, name: string): [Operator, Rule] {
  const express: Rule["express"] = ([a, b], [type]) =>
    type === "float32"
      ? call(name, type, `settled(${a})`, `settledApart(${b})`)
      : call(name, type, a, b);
  return [operator, { types: COMPUTABLE, express }];
}

/** An operator that the library has for floats. */
function maths(operator: Operator, name: string): [Operator, Rule] {
  return [operator, { types: FLOAT, express: ([x]) => `${name}(${x})` }];
}

function atMost(a: string, b: string, type: DataType): string {
  return `u32(${call("less", type, a, b)} || ${call("same", type, a, b)})`;
}

function clipped(
  x: string,
  min: string | undefined,
  max: string | undefined,
  type: DataType,
): string {
  const raised = min ? call("larger", type, x, min) : x;
  return max ? call("smaller", type, raised, max) : raised;
}

export function exponentialLinear(x: string, alpha: number, width = 1): string {
  const curve = `${floatLiteral(alpha)} * exponentialLessOne(${x} / ${floatLiteral(width)})`;
  return `select(${x}, ${curve}, isNegative_f32(${x}))`;
}

function power([x, y]: readonly string[], [base, exponent]: readonly DataType[]): string {
  if (base === "float32") return `power(${x}, ${call("toFloat", exponent, y)})`;
  const raise = (type: DataType, whole: string) => {
    return call(
      "wholePower",
      base,
      x,
      call("magnitude", type, whole),
      call("isNegative", type, whole),
    );
  };
  if (exponent !== "float32") {
    return raise(exponent === "uint64" ? exponent : "int64", call("widen", exponent, y));
  }
  const rough = converted(`toInt64(power(${call("toFloat", base, x)}, ${y}))`, "int64", base);
  const isWhole = `isBounded(${y}) && ${y} == floor(${y})`;
  return `select(${rough}, ${raise("int64", `toInt64(${y})`)}, ${isWhole})`;
}

const RULES = new Map<Operator, Rule>([
  binary(op.Add, "add"),
  binary(op.Sub, "subtract"),
  binary(op.Mul, "multiply"),
  binary(op.Div, "divide"),
  arithmetic(op.Neg, "negate"),
  arithmetic(op.Abs, "magnitude"),
  arithmetic(op.Sign, "signOf"),
  rule(op.Mod, COMPUTABLE, (inputs, [type], { fmod }) =>
    call(`${fmod ? "truncated" : "floored"}Remainder`, type, ...inputs),
  ),
  rule(op.Pow, COMPUTABLE, power),
  rule(op.Max, COMPUTABLE, (inputs, [type]) => inputs.reduce((a, b) => call("larger", type, a, b))),
  rule(op.Min, COMPUTABLE, (inputs, [type]) =>
    inputs.reduce((a, b) => call("smaller", type, a, b)),
  ),
  rule(op.Cast, CASTABLE, ([x], [from], { to }) => converted(x, from, to)),

  rule(op.Equal, COMPUTABLE, ([a, b], [type]) => `u32(${call("same", type, a, b)})`),
  rule(op.Less, COMPUTABLE, ([a, b], [type]) => `u32(${call("less", type, a, b)})`),
  rule(op.Greater, COMPUTABLE, ([a, b], [type]) => `u32(${call("less", type, b, a)})`),
  rule(op.LessOrEqual, COMPUTABLE, ([a, b], [type]) => atMost(a, b, type)),
  rule(op.GreaterOrEqual, COMPUTABLE, ([a, b], [type]) => atMost(b, a, type)),
  rule(op.IsNaN, FLOAT, ([x]) => `u32(isNan_f32(${x}))`),
  rule(op.And, COMPUTABLE, ([a, b]) => `u32(${a} != 0u && ${b} != 0u)`),
  rule(op.Or, COMPUTABLE, ([a, b]) => `u32(${a} != 0u || ${b} != 0u)`),
  rule(op.Xor, COMPUTABLE, ([a, b]) => `u32((${a} != 0u) != (${b} != 0u))`),
  rule(op.Not, COMPUTABLE, ([x]) => `u32(${x} == 0u)`),
  rule(op.Where, CASTABLE, ([condition, x, y]) => `select(${y}, ${x}, ${condition} != 0u)`),

  rule(op.BitwiseAnd, COMPUTABLE, ([a, b]) => `${a} & ${b}`),
  rule(op.BitwiseOr, COMPUTABLE, ([a, b]) => `${a} | ${b}`),
  rule(op.BitwiseXor, COMPUTABLE, ([a, b]) => `${a} ^ ${b}`),
  rule(op.BitwiseNot, COMPUTABLE, ([x]) => `~${x}`),
  rule(op.BitShift, COMPUTABLE, ([x, by], [type], { direction }) => {
    const bounded = `i32(smaller_u64(${call("widen", type, by)}, vec2u(64, 0)).x)`;
    return call(direction === "LEFT" ? "shiftLeft" : "shiftRight", type, x, bounded);
  }),

  rule(op.Reciprocal, FLOAT, ([x]) => `divide_f32(1.0, ${x})`),
  maths(op.Floor, "wholeBelow"),
  maths(op.Ceil, "wholeAbove"),
  maths(op.Round, "nearestWhole"),
  maths(op.Sqrt, "squareRoot"),
  maths(op.Exp, "exponential"),
  maths(op.Log, "logarithm"),
  maths(op.Erf, "errorFunction"),
  maths(op.Sin, "sine"),
  maths(op.Cos, "cosine"),
  maths(op.Tan, "tangent"),
  maths(op.Asin, "arcSine"),
  maths(op.Acos, "arcCosine"),
  maths(op.Atan, "arcTangent"),
  maths(op.Sinh, "hyperbolicSine"),
  maths(op.Cosh, "hyperbolicCosine"),
  maths(op.Tanh, "hyperbolicTangent"),
  maths(op.Asinh, "areaSine"),
  maths(op.Acosh, "areaCosine"),
  maths(op.Atanh, "areaTangent"),

  maths(op.Sigmoid, "sigmoid"),
  maths(op.Softplus, "softplus"),
  rule(
    op.Relu,
    COMPUTABLE,
    ([x], [type]) => `select(${x}, ${zeroOf(type)}, ${call("isNegative", type, x)})`,
  ),
  rule(op.Clip, COMPUTABLE, ([x, min, max], [type]) => clipped(x, min, max, type)),
  rule(op.PRelu, COMPUTABLE, ([x, slope], [type]) => {
    return `select(${x}, ${call("multiply", type, x, slope)}, ${call("isNegative", type, x)})`;
  }),
  rule(op.Elu, FLOAT, ([x], _, { alpha }) => exponentialLinear(x, alpha)),
  rule(op.Celu, FLOAT, ([x], _, { alpha }) => exponentialLinear(x, alpha, alpha)),
  // The expansions of these read their input twice, which would keep them out of an epilogue.
  rule(op.Swish, FLOAT, ([x], _, { alpha }) => `${x} * sigmoid(${floatLiteral(alpha)} * ${x})`),
  rule(
    op.HardSwish,
    FLOAT,
    ([x], [type]) => `${x} * ${clipped(`${x} / 6.0 + 0.5`, "0.0", "1.0", type)}`,
  ),
  rule(op.Mish, FLOAT, ([x]) => `${x} * hyperbolicTangent(softplus(${x}))`),
  // One plus erf or tanh, as in its expansion, cancels for negative values.
  rule(op.Gelu, FLOAT, ([x], _, { approximate }) => {
    if (approximate === "none") return `0.5 * ${x} * complementaryError(-0.7071067812 * ${x})`;
    return `${x} * sigmoid(1.595769122 * (${x} + 0.044715 * ${x} * ${x} * ${x}))`;
  }),
]);

export function hasFormula({ operator, inputs }: Node): boolean {
  return RULES.has(operator) && inputs.length <= MOST_INPUTS;
}

export function declinesElementwise(node: Node): string | undefined {
  return declinesFormula(node, (RULES.get(node.operator) as Rule).types, "webgpu");
}

/** The WGSL for a node's result, from the names of its inputs. */
export function expressionOf(node: Node, inputs: readonly (string | undefined)[]): string {
  const { express } = RULES.get(node.operator) as Rule;
  const types = node.inputs.map((input) => input?.type) as DataType[];
  return wrapped(
    node.outputs[0].type as DataType,
    express(inputs as string[], types, node.attributes),
  );
}

/** For more inputs than an expression takes. */
export const extremumKernels = [op.Max, op.Min].map((operator) =>
  kernel(operator, {
    types: COMPUTABLE,
    emit(plan, [first, ...others], { node, shapes: [dims] }) {
      const body = `return ${expressionOf(node, ["a", "b"])};`;
      return [
        others.reduce((a, b) => map(plan, dims, { type: a.type, operands: { a, b }, body }), first),
      ];
    },
  }),
);
