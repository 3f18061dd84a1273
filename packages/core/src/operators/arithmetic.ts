import { flag } from "../graph/attributes.ts";
import { FLOAT, input, like, NUMERIC, variadic } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import { isBigInteger, isFloat } from "../tensor/data-types.ts";
import { zipElements } from "../tensor/map.ts";
import type { Tensor } from "../tensor/tensor.ts";
import { type Arithmetic, applyArithmetic, broadcastShape } from "./elementwise.ts";

const twoNumbers = [input("A", NUMERIC), input("B", like("A"))] as const;

function binary(name: string, arithmetic: Arithmetic) {
  return defineOperator(name, {
    inputs: twoNumbers,
    isElementwise: true,
    shapes: broadcastShape,
    evaluate: ([a, b]) => [applyArithmetic(arithmetic, a, b)],
  });
}

export const Add = binary("Add", { float: (a, b) => a + b, big: (a, b) => a + b });
export const Sub = binary("Sub", { float: (a, b) => a - b, big: (a, b) => a - b });
export const Mul = binary("Mul", {
  float: (a, b) => a * b,
  integer: Math.imul,
  big: (a, b) => a * b,
});

// ONNX leaves an integer division by zero undefined. Here its quotient and remainder are 0, on
// every backend.
export const Div = binary("Div", {
  float: (a, b) => a / b,
  integer: (a, b) => (b === 0 ? 0 : Math.trunc(a / b)),
  big: (a, b) => (b === 0n ? 0n : a / b),
});

const truncatedRemainder: Arithmetic = {
  float: (a, b) => a % b,
  big: (a, b) => (b === 0n ? 0n : a % b),
};
const flooredRemainder: Arithmetic = {
  float: (a, b) => (a % b !== 0 && a < 0 !== b < 0 ? (a % b) + b : a % b),
  big: (a, b) => (b === 0n ? 0n : ((a % b) + b) % b),
};

export const Mod = defineOperator("Mod", {
  attributes: { fmod: flag(false) },
  inputs: twoNumbers,
  isElementwise: true,
  shapes: broadcastShape,
  evaluate: ([a, b], { fmod }) => [
    applyArithmetic(fmod ? truncatedRemainder : flooredRemainder, a, b),
  ],
});

/** IEEE 754's pow, from which JavaScript's differs where the base is 1 or -1. */
function floatPower(base: number, exponent: number): number {
  return base === 1 || (base === -1 && Math.abs(exponent) === Number.POSITIVE_INFINITY)
    ? 1
    : base ** exponent;
}

/** Wraps at 64 bits. A negative exponent truncates, as a division would. */
function integerPower(base: bigint, exponent: bigint): bigint {
  if (exponent < 0n) return base === 1n || base === -1n ? integerPower(base, -exponent) : 0n;
  let result = 1n;
  for (let factor = base, rest = exponent; rest > 0n; rest >>= 1n) {
    if (rest & 1n) result = BigInt.asIntN(64, result * factor);
    factor = BigInt.asIntN(64, factor * factor);
  }
  return result;
}

function power(x: Tensor, y: Tensor): Tensor {
  return zipElements<number | bigint>(x, y, x.type, (base, exponent) => {
    if (isFloat(x.type)) return floatPower(base as number, Number(exponent));
    const approximate = Math.trunc(floatPower(Number(base), Number(exponent)));
    const isWhole = Number.isInteger(Number(exponent));
    const exact = isWhole
      ? integerPower(BigInt(base), BigInt(exponent))
      : BigInt(Number.isFinite(approximate) ? approximate : 0);
    return isBigInteger(x.type) ? exact : Number(BigInt.asIntN(32, exact));
  });
}

export const Pow = defineOperator("Pow", {
  inputs: [input("X", NUMERIC), input("Y", NUMERIC)],
  isElementwise: true,
  shapes: broadcastShape,
  evaluate: ([x, y]) => [power(x, y)],
});

function extremum(name: string, arithmetic: Arithmetic) {
  return defineOperator(name, {
    inputs: [variadic("data", NUMERIC)],
    isElementwise: true,
    shapes: broadcastShape,
    evaluate: (inputs) => [inputs.reduce((a, b) => applyArithmetic(arithmetic, a, b))],
  });
}

export const Max = extremum("Max", { float: Math.max, big: (a, b) => (a > b ? a : b) });
export const Min = extremum("Min", { float: Math.min, big: (a, b) => (a < b ? a : b) });

export const Sum = defineOperator("Sum", {
  inputs: [variadic("data", FLOAT)],
  isAlwaysExpanded: true,
  isElementwise: true,
  shapes: broadcastShape,
  expand: (build, inputs) => [inputs.reduce((a, b) => build.op(Add, [a, b]))],
});

export const Mean = defineOperator("Mean", {
  inputs: [variadic("data", FLOAT)],
  isAlwaysExpanded: true,
  isElementwise: true,
  shapes: broadcastShape,
  expand: (build, inputs) => [
    build.op(Div, [build.op(Sum, inputs), build.scalar(inputs[0], inputs.length)]),
  ],
});
