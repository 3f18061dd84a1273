import { flag } from "../graph/attributes.ts";
import type { Builder } from "../graph/builder.ts";
import { ANY_TENSOR, BOOL, input, like, NUMERIC } from "../graph/inputs.ts";
import { defineOperator, sameShape } from "../graph/operator.ts";
import type { Value } from "../graph/typed-graph.ts";
import { ALL_DATA_TYPES, type DataType, isFloat } from "../tensor/data-types.ts";
import { type Element, generate } from "../tensor/elements.ts";
import { broadcastReader, mapElements, zipElements } from "../tensor/map.ts";
import { Cast } from "./cast.ts";
import { broadcastShape } from "./elementwise.ts";

function predicate(
  name: string,
  types: readonly DataType[],
  holds: (a: Element, b: Element) => boolean,
) {
  return defineOperator(name, {
    inputs: [input("A", types), input("B", like("A"))],
    types: () => ["bool"],
    isElementwise: true,
    shapes: broadcastShape,
    evaluate: ([a, b]) => [zipElements(a, b, "bool", (x, y) => Number(holds(x, y)))],
  });
}

export const Equal = predicate("Equal", [...NUMERIC, "bool", "string"], (a, b) => a === b);
export const Less = predicate("Less", NUMERIC, (a, b) => a < b);
export const LessOrEqual = predicate("LessOrEqual", NUMERIC, (a, b) => a <= b);
export const Greater = predicate("Greater", NUMERIC, (a, b) => a > b);
export const GreaterOrEqual = predicate("GreaterOrEqual", NUMERIC, (a, b) => a >= b);
export const And = predicate("And", BOOL, (a, b) => a !== 0 && b !== 0);
export const Or = predicate("Or", BOOL, (a, b) => a !== 0 || b !== 0);
export const Xor = predicate("Xor", BOOL, (a, b) => (a !== 0) !== (b !== 0));

export const Not = defineOperator("Not", {
  inputs: [input("X", BOOL)],
  isElementwise: true,
  shapes: sameShape,
  evaluate: ([x]) => [mapElements(x, "bool", (value) => Number(value === 0))],
});

export const Where = defineOperator("Where", {
  inputs: [input("condition", BOOL), input("X", ANY_TENSOR), input("Y", like("X"))],
  types: ([, x]) => [x.type],
  isElementwise: true,
  shapes: broadcastShape,
  evaluate(inputs, _, [dims]) {
    const [nextCondition, nextX, nextY] = inputs.map((tensor) => broadcastReader(tensor, dims));
    const pick = (condition: Element, x: Element, y: Element) => (condition ? x : y);
    return [generate(inputs[1].type, dims, () => pick(nextCondition(), nextX(), nextY()))];
  },
});

const anyFloat = [input("X", ALL_DATA_TYPES.filter(isFloat))] as const;

/** 8-bit floats cannot be compared. */
function comparable(build: Builder, x: Value): Value {
  return x.type === "float64" ? x : build.op(Cast, [x], { to: "float32" });
}

export const IsNaN = defineOperator("IsNaN", {
  inputs: anyFloat,
  types: () => ["bool"],
  isElementwise: true,
  shapes: sameShape,
  expand(build, [x]) {
    const wide = comparable(build, x);
    return [build.op(Not, [build.op(Equal, [wide, wide])])];
  },
});

export const IsInf = defineOperator("IsInf", {
  attributes: { detect_negative: flag(true), detect_positive: flag(true) },
  inputs: anyFloat,
  types: () => ["bool"],
  isElementwise: true,
  shapes: sameShape,
  expand(build, [x], { detect_negative, detect_positive }) {
    const wide = comparable(build, x);
    // Nothing equals NaN.
    const detect = (sign: number, isWanted: boolean) => {
      return build.op(Equal, [
        wide,
        build.scalar(wide, isWanted ? sign * Number.POSITIVE_INFINITY : Number.NaN),
      ]);
    };
    return [build.op(Or, [detect(-1, detect_negative), detect(1, detect_positive)])];
  },
});
