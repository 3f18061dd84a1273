import { check } from "../errors.ts";
import type { Operand } from "../graph/operator.ts";
import { cast } from "../tensor/cast.ts";
import type { DataType, ValueType } from "../tensor/data-types.ts";
import { UNKNOWN } from "../tensor/dims.ts";
import { numbersOf } from "../tensor/elements.ts";
import { checkCount } from "./operands.ts";

/** The one element of an operand as Cast makes it an integer, or `UNKNOWN`. */
export function wholeOf(operand: Operand, name: string, least = Number.NEGATIVE_INFINITY): number {
  checkCount(operand, 1, name);
  const value = operand.constant ? numbersOf(cast(operand.constant, "int64"))[0] : UNKNOWN;
  check(!(value < least), () => `${name} must be at least ${least}, not ${value}`);
  return value;
}

/** The type rule of an operator that is told its output's type. */
export function chosenType(type: ValueType, allowed: readonly DataType[]): ValueType[] {
  check(
    allowed.includes(type as DataType),
    () => `its output must be one of ${allowed.join(", ")}, not ${type}`,
  );
  return [type];
}
