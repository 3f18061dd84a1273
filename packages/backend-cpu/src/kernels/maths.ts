import {
  Acos,
  Acosh,
  Asin,
  Asinh,
  Atan,
  Atanh,
  Cos,
  Cosh,
  Erf,
  Exp,
  Log,
  Round,
  Sigmoid,
  Sign,
  Sin,
  Sinh,
  Softplus,
  Tan,
  Tanh,
} from "@sardonyx/core/operators";
import { cast, mapElements, roundHalfToEven } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { erf, sigmoid, softplus } from "../support/functions.ts";
import { unary } from "../support/unary.ts";

function sign(x: number | bigint): number | bigint {
  return typeof x === "bigint" ? BigInt(Math.sign(Number(x))) : Math.sign(x);
}

export const mathsKernels = [
  unary(Round, roundHalfToEven),
  unary(Exp, Math.exp),
  unary(Log, Math.log),
  unary(Sin, Math.sin),
  unary(Cos, Math.cos),
  unary(Tan, Math.tan),
  unary(Asin, Math.asin),
  unary(Acos, Math.acos),
  unary(Atan, Math.atan),
  unary(Sinh, Math.sinh),
  unary(Cosh, Math.cosh),
  unary(Tanh, Math.tanh),
  unary(Asinh, Math.asinh),
  unary(Acosh, Math.acosh),
  unary(Atanh, Math.atanh),
  unary(Sigmoid, sigmoid),
  unary(Softplus, softplus),
  kernel(Sign, ([x]) => [mapElements(x, x.type, sign)]),
  kernel(Erf, ([x]) => [cast(mapElements(cast(x, "float64"), "float64", erf), x.type)]),
];
