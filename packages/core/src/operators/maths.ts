import { FLOAT, input, NUMERIC, SIGNED } from "../graph/inputs.ts";
import { defineOperator, sameShape } from "../graph/operator.ts";
import type { DataType } from "../tensor/data-types.ts";
import { mapElements } from "../tensor/map.ts";

function unary(name: string, types: readonly DataType[] = FLOAT) {
  return defineOperator(name, {
    inputs: [input("X", types)],
    isElementwise: true,
    shapes: sameShape,
  });
}

/** A unary operator that takes part in shape arithmetic. */
function evaluated<E extends number | bigint>(
  name: string,
  types: readonly DataType[],
  apply: (x: E) => number | bigint,
) {
  return defineOperator(name, {
    inputs: [input("X", types)],
    isElementwise: true,
    shapes: sameShape,
    evaluate: ([x]) => [mapElements(x, x.type, apply)],
  });
}

export const Abs = evaluated("Abs", NUMERIC, (x) =>
  typeof x === "number" ? Math.abs(x) : x < 0n ? -x : x,
);
export const Neg = evaluated("Neg", [...FLOAT, ...SIGNED], (x) => -x);
export const Floor = evaluated("Floor", FLOAT, Math.floor);
export const Ceil = evaluated("Ceil", FLOAT, Math.ceil);
export const Sqrt = evaluated("Sqrt", FLOAT, Math.sqrt);
export const Reciprocal = evaluated("Reciprocal", FLOAT, (x: number) => 1 / x);

export const Round = unary("Round");
export const Sign = unary("Sign", NUMERIC);
export const Exp = unary("Exp");
export const Log = unary("Log");
export const Erf = unary("Erf", NUMERIC);
export const Sin = unary("Sin");
export const Cos = unary("Cos");
export const Tanh = unary("Tanh");
export const Sigmoid = unary("Sigmoid");
export const Softplus = unary("Softplus");
export const Relu = unary("Relu", [...FLOAT, ...SIGNED]);
export const Tan = unary("Tan");
export const Asin = unary("Asin");
export const Acos = unary("Acos");
export const Atan = unary("Atan");
export const Sinh = unary("Sinh");
export const Cosh = unary("Cosh");
export const Asinh = unary("Asinh");
export const Acosh = unary("Acosh");
export const Atanh = unary("Atanh");
