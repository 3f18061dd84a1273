import { check, OperandError, quote } from "../errors.ts";
import { type DataType, dataTypeOfCode, isDataType } from "../tensor/data-types.ts";
import { Tensor } from "../tensor/tensor.ts";
import { type Graph, isGraph } from "./graph.ts";

export type Attributes = Readonly<Record<string, unknown>>;

export interface AttributeSpec<T = unknown> {
  /** What a valid value is, for messages. */
  readonly expected: string;
  /** Undefined if the value is not valid. It also takes what it has returned before. */
  readonly parse: (given: unknown) => T | undefined;
  readonly fallback?: T;
  readonly isOptional?: boolean;
}

export type AttributeSpecs = Readonly<Record<string, AttributeSpec>>;

export type AttributesOf<S extends AttributeSpecs> = {
  readonly [Name in keyof S]: S[Name] extends AttributeSpec<infer T>
    ? T | (S[Name] extends { isOptional: true } ? undefined : never)
    : never;
};

/**
 * Makes a kind of attribute: a function from a default to a spec. Without a default, the attribute
 * is required.
 */
function kind<T>(
  expected: string,
  parse: AttributeSpec<T>["parse"],
): (fallback?: T) => AttributeSpec<T> {
  return (fallback) => ({ expected, parse, fallback });
}

function listOf<T>(parse: AttributeSpec<T>["parse"]): AttributeSpec<readonly T[]>["parse"] {
  return (given) => {
    const items = Array.isArray(given) ? given.map((item) => parse(item)) : undefined;
    return items?.includes(undefined) ? undefined : (items as T[] | undefined);
  };
}

const isWhole = (given: unknown): given is number | bigint =>
  typeof given === "bigint" || Number.isInteger(given);
const parseInteger = (given: unknown) => (isWhole(given) ? Number(given) : undefined);
const parseFloat32 = (given: unknown) =>
  typeof given === "number" || isWhole(given) ? Number(given) : undefined;
const parseText = (given: unknown) => (typeof given === "string" ? given : undefined);

export const int = /* @__PURE__ */ kind("an integer", parseInteger);
export const ints = /* @__PURE__ */ kind("a list of integers", listOf(parseInteger));
/** For integers that must stay exact beyond 2^53. */
export const bigints = /* @__PURE__ */ kind(
  "a list of integers",
  listOf((given) => (isWhole(given) ? BigInt(given) : undefined)),
);
export const float = /* @__PURE__ */ kind("a number", parseFloat32);
export const floats = /* @__PURE__ */ kind("a list of numbers", listOf(parseFloat32));
export const text = /* @__PURE__ */ kind("a string", parseText);
export const texts = /* @__PURE__ */ kind("a list of strings", listOf(parseText));
export const tensor = /* @__PURE__ */ kind<Tensor>("a tensor", (given) =>
  given instanceof Tensor ? given : undefined,
);
export const graph = /* @__PURE__ */ kind<Graph>("a graph", (given) =>
  isGraph(given) ? given : undefined,
);
export const flag = /* @__PURE__ */ kind("0 or 1", (given) => {
  return typeof given === "boolean" || isWhole(given) ? Boolean(given) : undefined;
});
export const dataType = /* @__PURE__ */ kind<DataType>("an ONNX data type", (given) => {
  if (isDataType(given)) return given;
  return isWhole(given) ? dataTypeOfCode(Number(given)) : undefined;
});

export function choice<const T extends string>(
  choices: readonly T[],
  fallback?: NoInfer<T>,
): AttributeSpec<T> {
  const parse = (given: unknown) => choices.find((candidate) => candidate === given);
  return { expected: `one of ${choices.join(", ")}`, parse, fallback };
}

/** An attribute that has no default, and is undefined when it is left out. */
export function maybe<T>(spec: AttributeSpec<T>): AttributeSpec<T> & { isOptional: true } {
  return { ...spec, isOptional: true };
}

function describeGiven(given: unknown): string {
  if (typeof given === "string") return quote(given);
  if (Array.isArray(given)) return `a list of ${given.length}`;
  return typeof given === "object" ? `a ${isGraph(given) ? "graph" : "tensor"}` : String(given);
}

/**
 * Applies defaults. An attribute that the operator does not have is an error, since it might change
 * the result.
 */
export function parseAttributes(specs: AttributeSpecs, given: Attributes): Attributes {
  for (const [name, value] of Object.entries(given)) {
    if (value === undefined || Object.hasOwn(specs, name)) continue;
    const known = Object.keys(specs).join(", ") || "none";
    throw new OperandError(`attribute ${quote(name)} is unknown; the operator has ${known}`);
  }
  const parsed: Record<string, unknown> = {};
  for (const [name, spec] of Object.entries(specs)) {
    const value = given[name];
    if (value === undefined) {
      check(spec.isOptional || spec.fallback !== undefined, () => `attribute "${name}" is missing`);
      parsed[name] = spec.fallback;
    } else {
      parsed[name] = spec.parse(value);
      check(
        parsed[name] !== undefined,
        () => `attribute "${name}" is ${describeGiven(value)}, not ${spec.expected}`,
      );
    }
  }
  return parsed;
}
