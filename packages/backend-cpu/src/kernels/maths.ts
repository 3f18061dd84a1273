import { Cos, Erf, Exp, Log, Round, Sigmoid, Sign, Sin, Softplus, Tanh } from "@sardonyx/core/operators";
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
  unary(Tanh, Math.tanh),
  unary(Sigmoid, sigmoid),
  unary(Softplus, softplus),
  kernel(Sign, ([x]) => [mapElements(x, x.type, sign)]),
  kernel(Erf, ([x]) => [cast(mapElements(cast(x, "float64"), "float64", erf), x.type)]),
];
