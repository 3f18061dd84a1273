import { type InputSpec, mapElements, type TypedOperator } from "@sardonyx/core/plugin";
import { type Kernel, kernel } from "../kernel.ts";

/** The kernel of an operator that applies a function to each float. */
export function unary<A>(
  operator: TypedOperator<A, readonly [InputSpec<"required">]>,
  apply: (x: number, attributes: A) => number,
): Kernel {
  return kernel(operator, ([x], attributes) => [
    mapElements(x, x.type, (value: number) => apply(value, attributes)),
  ]);
}
