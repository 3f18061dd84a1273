// Each elementwise operator is a GLSL expression, so that any tree of them is one shader.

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
import { converted } from "../glsl/cast.ts";
import { floatLiteral, wrapped, zeroOf } from "../glsl/types.ts";
import { kernel } from "../kernel.ts";
import { map } from "../shaders/map.ts";

/** A Max or Min of more takes several draws. */
const MOST_INPUTS = 4;

/** `inputs` are the names of variables, and `types` are theirs. An omitted input has neither. */
type Express<A> = (inputs: readonly string[], attributes: A, types: readonly DataType[]) => string;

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

/** An operator that is a function of the GLSL library. */
function call(operator: Operator, types: TypeSet, name: string): [Operator, Rule] {
  return [operator, { types, express: (inputs) => `${name}(${inputs})` }];
}

/** Unless the inputs are settled, a driver regroups across nodes, and (c - x) + x becomes c. */
function binary(operator: Operator, name: string): [Operator, Rule] {
  const express: Rule["express"] = ([a, b], _, [type]) =>
    type === "float32" ? `${name}(settled(${a}), settledApart(${b}))` : `${name}(${a}, ${b})`;
  return [operator, { types: COMPUTABLE, express }];
}

function clipped(x: string, min: string | undefined, max: string | undefined): string {
  const raised = min ? `larger(${x}, ${min})` : x;
  return max ? `smaller(${raised}, ${max})` : raised;
}

function exponentialLinear(x: string, alpha: number, width = 1): string {
  const curve = `${floatLiteral(alpha)} * exponentialLessOne(${x} / ${floatLiteral(width)})`;
  return `(isNegative(${x}) ? ${curve} : ${x})`;
}

function power([x, y]: readonly string[], [base, exponent]: readonly DataType[]): string {
  if (base === "float32") return `power(${x}, toFloat(${y}))`;
  const whole = exponent === "float32" ? `toInt64(${y})` : `widen(${y})`;
  const exact = `wholePower(${x}, uvec2(magnitude(${whole})), isNegative(${whole}))`;
  if (exponent !== "float32") return exact;
  const rough = converted(`toInt64(power(toFloat(${x}), ${y}))`, "int64", base);
  return `(isFinite(${y}) && ${y} == floor(${y}) ? ${exact} : ${rough})`;
}

const RULES = new Map<Operator, Rule>([
  binary(op.Add, "add"),
  binary(op.Sub, "subtract"),
  binary(op.Mul, "multiply"),
  binary(op.Div, "divide"),
  call(op.Neg, COMPUTABLE, "negate"),
  call(op.Abs, COMPUTABLE, "magnitude"),
  call(op.Sign, COMPUTABLE, "signOf"),
  rule(
    op.Mod,
    COMPUTABLE,
    (inputs, { fmod }) => `${fmod ? "truncated" : "floored"}Remainder(${inputs})`,
  ),
  rule(op.Pow, COMPUTABLE, (inputs, _, types) => power(inputs, types)),
  rule(op.Max, COMPUTABLE, (inputs) => inputs.reduce((a, b) => `larger(${a}, ${b})`)),
  rule(op.Min, COMPUTABLE, (inputs) => inputs.reduce((a, b) => `smaller(${a}, ${b})`)),
  rule(op.Cast, CASTABLE, ([x], { to }, [from]) => converted(x, from, to)),

  rule(op.Equal, COMPUTABLE, ([a, b]) => `uint(same(${a}, ${b}))`),
  rule(op.Less, COMPUTABLE, ([a, b]) => `uint(less(${a}, ${b}))`),
  rule(op.Greater, COMPUTABLE, ([a, b]) => `uint(less(${b}, ${a}))`),
  rule(op.LessOrEqual, COMPUTABLE, ([a, b]) => `uint(less(${a}, ${b}) || same(${a}, ${b}))`),
  rule(op.GreaterOrEqual, COMPUTABLE, ([a, b]) => `uint(less(${b}, ${a}) || same(${a}, ${b}))`),
  rule(op.IsNaN, FLOAT, ([x]) => `uint(isNan(${x}))`),
  rule(op.And, COMPUTABLE, ([a, b]) => `uint(${a} != 0u && ${b} != 0u)`),
  rule(op.Or, COMPUTABLE, ([a, b]) => `uint(${a} != 0u || ${b} != 0u)`),
  rule(op.Xor, COMPUTABLE, ([a, b]) => `uint((${a} != 0u) != (${b} != 0u))`),
  rule(op.Not, COMPUTABLE, ([x]) => `uint(${x} == 0u)`),
  rule(op.Where, CASTABLE, ([condition, x, y]) => `(${condition} != 0u ? ${x} : ${y})`),

  rule(op.BitwiseAnd, COMPUTABLE, ([a, b]) => `(${a} & ${b})`),
  rule(op.BitwiseOr, COMPUTABLE, ([a, b]) => `(${a} | ${b})`),
  rule(op.BitwiseXor, COMPUTABLE, ([a, b]) => `(${a} ^ ${b})`),
  rule(op.BitwiseNot, COMPUTABLE, ([x]) => `~${x}`),
  rule(op.BitShift, COMPUTABLE, ([x, by], { direction }) => {
    const places = `int(smaller(widen(${by}), uvec2(64, 0)).x)`;
    return `shift${direction === "LEFT" ? "Left" : "Right"}(${x}, ${places})`;
  }),

  rule(op.Reciprocal, FLOAT, ([x]) => `divide(1.0, ${x})`),
  rule(op.Sin, FLOAT, ([x]) => `sineAndCosine(${x}).x`),
  rule(op.Cos, FLOAT, ([x]) => `sineAndCosine(${x}).y`),
  call(op.Floor, FLOAT, "wholeBelow"),
  call(op.Ceil, FLOAT, "wholeAbove"),
  call(op.Round, FLOAT, "nearestWhole"),
  call(op.Sqrt, FLOAT, "squareRoot"),
  call(op.Exp, FLOAT, "exponential"),
  call(op.Log, FLOAT, "logarithm"),
  call(op.Erf, FLOAT, "errorFunction"),
  call(op.Tan, FLOAT, "tangent"),
  call(op.Asin, FLOAT, "arcSine"),
  call(op.Acos, FLOAT, "arcCosine"),
  call(op.Atan, FLOAT, "arcTangent"),
  call(op.Sinh, FLOAT, "hyperbolicSine"),
  call(op.Cosh, FLOAT, "hyperbolicCosine"),
  call(op.Tanh, FLOAT, "hyperbolicTangent"),
  call(op.Asinh, FLOAT, "areaSine"),
  call(op.Acosh, FLOAT, "areaCosine"),
  call(op.Atanh, FLOAT, "areaTangent"),

  call(op.Sigmoid, FLOAT, "sigmoid"),
  call(op.Softplus, FLOAT, "softplus"),
  rule(op.Relu, COMPUTABLE, ([x], _, [type]) => `(isNegative(${x}) ? ${zeroOf(type)} : ${x})`),
  rule(op.Clip, COMPUTABLE, ([x, min, max]) => clipped(x, min, max)),
  rule(
    op.PRelu,
    COMPUTABLE,
    ([x, slope]) => `(isNegative(${x}) ? multiply(${x}, ${slope}) : ${x})`,
  ),
  rule(op.Elu, FLOAT, ([x], { alpha }) => exponentialLinear(x, alpha)),
  rule(op.Celu, FLOAT, ([x], { alpha }) => exponentialLinear(x, alpha, alpha)),
  // The expansions of these read their input twice, which would keep them out of a product's
  // epilogue.
  rule(op.Swish, FLOAT, ([x], { alpha }) => `${x} * sigmoid(${floatLiteral(alpha)} * ${x})`),
  rule(op.HardSwish, FLOAT, ([x]) => `${x} * ${clipped(`${x} / 6.0 + 0.5`, "0.0", "1.0")}`),
  rule(op.Mish, FLOAT, ([x]) => `${x} * hyperbolicTangent(softplus(${x}))`),
  // One plus erf or tanh, as in its expansion, cancels for negative values.
  rule(op.Gelu, FLOAT, ([x], { approximate }) => {
    if (approximate === "none") return `0.5 * ${x} * complementaryError(-0.7071067812 * ${x})`;
    return `${x} * sigmoid(1.595769122 * (${x} + 0.044715 * ${x} * ${x} * ${x}))`;
  }),
]);

export function hasFormula({ operator, inputs }: Node): boolean {
  return RULES.has(operator) && inputs.length <= MOST_INPUTS;
}

export function declinesElementwise(node: Node): string | undefined {
  return declinesFormula(node, (RULES.get(node.operator) as Rule).types, "webgl");
}

/** The GLSL for a node's result, from the names of its inputs. */
export function expressionOf(node: Node, inputs: readonly (string | undefined)[]): string {
  const types = node.inputs.map((input) => input?.type) as DataType[];
  const expression = (RULES.get(node.operator) as Rule).express(
    inputs as string[],
    node.attributes,
    types,
  );
  return wrapped(node.outputs[0].type as DataType, expression);
}

/** For more inputs than an expression takes. */
export const extremumKernels = [op.Max, op.Min].map((operator) =>
  kernel(operator, {
    types: COMPUTABLE,
    emit(plan, inputs, { node, shapes: [dims] }) {
      const body = `return ${expressionOf(node, ["a", "b"])};`;
      return [inputs.reduce((a, b) => map(plan, dims, { type: a.type, operands: { a, b }, body }))];
    },
  }),
);
