import * as ops from "@sardonyx/core/operators";
import { isA, type Node, numbersOf, type Operator, type Value } from "@sardonyx/core/plugin";
import type { EnumOf } from "../commands/constants.ts";
import type { Step, UnaryStep } from "./steps.ts";

/** An elementwise node with a float32 result, seen as one step in a chain. */
export type Link = Step<Value> & { readonly output: Value };

export const PLAIN_UNARY = new Map<Operator, EnumOf<"Unary">>([
  [ops.Abs, "abs"],
  [ops.Neg, "neg"],
  [ops.Floor, "floor"],
  [ops.Ceil, "ceil"],
  [ops.Round, "round"],
  [ops.Sign, "sign"],
  [ops.Sqrt, "sqrt"],
  [ops.Reciprocal, "reciprocal"],
  [ops.Exp, "exp"],
  [ops.Log, "log"],
  [ops.Erf, "erf"],
  [ops.Sin, "sin"],
  [ops.Cos, "cos"],
  [ops.Tan, "tan"],
  [ops.Asin, "asin"],
  [ops.Acos, "acos"],
  [ops.Atan, "atan"],
  [ops.Sinh, "sinh"],
  [ops.Cosh, "cosh"],
  [ops.Asinh, "asinh"],
  [ops.Acosh, "acosh"],
  [ops.Atanh, "atanh"],
  [ops.Tanh, "tanh"],
  [ops.Sigmoid, "sigmoid"],
  [ops.Softplus, "softplus"],
  [ops.Softsign, "softsign"],
  [ops.HardSwish, "hard_swish"],
]);

export const ARITHMETIC = new Map<Operator, EnumOf<"Binary">>([
  [ops.Add, "add"],
  [ops.Sub, "sub"],
  [ops.Mul, "mul"],
  [ops.Div, "div"],
  [ops.Max, "max"],
  [ops.Min, "min"],
  [ops.PRelu, "prelu"],
  [ops.Pow, "pow"],
]);

const POWERS = new Map<number, EnumOf<"Unary">>([
  [-1, "reciprocal"],
  [0.5, "root"],
  [2, "square"],
  [3, "cube"],
]);

export function scalarOf({ constant }: Value): number | undefined {
  return constant?.size === 1 ? numbersOf(constant)[0] : undefined;
}

function unaryStepOf(node: Node): UnaryStep | undefined {
  const unary = PLAIN_UNARY.get(node.operator);
  if (unary) return { unary };
  if (node.operator === ops.Cast) return { unary: "convert" };
  if (node.operator === ops.Relu) {
    return { unary: "clamp", alpha: 0, beta: Number.POSITIVE_INFINITY };
  }
  if (isA(node, ops.LeakyRelu)) return { unary: "leaky_relu", ...node.attributes };
  if (isA(node, ops.HardSigmoid)) return { unary: "hard_sigmoid", ...node.attributes };
  if (isA(node, ops.ThresholdedRelu)) return { unary: "threshold", ...node.attributes };
  if (isA(node, ops.Shrink)) {
    return { unary: "shrink", alpha: node.attributes.lambd, beta: node.attributes.bias };
  }
  if (isA(node, ops.Swish)) return { unary: "swish", ...node.attributes };
  if (isA(node, ops.Gelu)) {
    return { unary: node.attributes.approximate === "tanh" ? "gelu_tanh" : "gelu" };
  }
  if (!isA(node, ops.Clip)) return undefined;
  const [, min, max] = node.inputs;
  const alpha = min ? scalarOf(min) : Number.NEGATIVE_INFINITY;
  const beta = max ? scalarOf(max) : Number.POSITIVE_INFINITY;
  return alpha === undefined || beta === undefined ? undefined : { unary: "clamp", alpha, beta };
}

function binaryStepOf(node: Node, input: Value): Step<Value> | undefined {
  const binary = ARITHMETIC.get(node.operator);
  if (!binary || node.inputs.length !== 2) return undefined;
  const isReversed = node.inputs[0] !== input;
  const operand = node.inputs[isReversed ? 0 : 1] as Value;
  const other = scalarOf(operand) ?? operand;
  if (input.type !== "float32") return undefined;
  if (binary === "mul" && other === input) return { unary: "square" };
  const power = binary === "pow" && !isReversed && POWERS.get(other as number);
  if (power) return { unary: power };
  if (typeof other !== "number" && other.type !== "float32") return undefined;
  return { binary, other, isReversed };
}

/** A node as a step that is applied to one of its inputs, if it can be one. */
export function linkOf(node: Node, input: Value): Link | undefined {
  const [output] = node.outputs;
  if (output.type !== "float32") return undefined;
  const step = (node.inputs[0] === input && unaryStepOf(node)) || binaryStepOf(node, input);
  return step && { ...step, output };
}

/**
 * The input that a chain had best start from, if it starts with this node: a constant number is
 * better as an operand.
 */
export function chainStartOf(node: Node): Value {
  const [first, second] = node.inputs as Value[];
  return ARITHMETIC.has(node.operator) && first.constant?.size === 1 && second?.type === first.type
    ? second
    : first;
}
