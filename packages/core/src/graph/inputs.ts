import { check } from "../errors.ts";
import { ALL_DATA_TYPES, type DataType, type ValueType } from "../tensor/data-types.ts";

/**
 * The tensor types that an input takes, the name of an earlier input whose type it shares, or any
 * value at all.
 */
type Accepted = readonly DataType[] | { readonly like: string } | "any value";

type Arity = "required" | "optional" | "variadic";

export interface InputSpec<A extends Arity = Arity> {
  readonly name: string;
  readonly accepts: Accepted;
  readonly arity: A;
  readonly isParameter: boolean;
}

/** A tuple with a `T` for each of an operator's inputs. */
export type InputsOf<I extends readonly InputSpec[], T> = number extends I["length"]
  ? readonly (T | undefined)[]
  : I extends readonly [infer First, ...infer Rest extends readonly InputSpec[]]
    ? First extends InputSpec<"variadic">
      ? readonly T[]
      : readonly [First extends InputSpec<"optional"> ? T | undefined : T, ...InputsOf<Rest, T>]
    : readonly [];

export const ANY_TENSOR = ALL_DATA_TYPES;
export const FLOAT: readonly DataType[] = ["float32", "float64", "float16", "bfloat16"];
export const SIGNED: readonly DataType[] = ["int8", "int16", "int32", "int64"];
export const UNSIGNED: readonly DataType[] = ["uint8", "uint16", "uint32", "uint64"];
export const INTEGER: readonly DataType[] = [...SIGNED, ...UNSIGNED];
export const NUMERIC: readonly DataType[] = [...FLOAT, ...INTEGER];
export const INDEX: readonly DataType[] = ["int32", "int64"];
export const BOOL: readonly DataType[] = ["bool"];

export function like(name: string): Accepted {
  return { like: name };
}

export function input(name: string, accepts: Accepted): InputSpec<"required"> {
  return { name, accepts, arity: "required", isParameter: false };
}

export function optional(name: string, accepts: Accepted): InputSpec<"optional"> {
  return { name, accepts, arity: "optional", isParameter: false };
}

/** Any number of inputs of one type, or of several if they are "any value". It comes last. */
export function variadic(name: string, accepts: Accepted): InputSpec<"variadic"> {
  return { name, accepts, arity: "variadic", isParameter: false };
}

/**
 * An input whose contents decide the output's shape, such as Reshape's target. They are known when
 * a run is planned.
 */
export function parameter<A extends Arity>(spec: InputSpec<A>): InputSpec<A> {
  return { ...spec, isParameter: true };
}

type Typed = { readonly type: ValueType } | undefined;

export function checkInputTypes(specs: readonly InputSpec[], inputs: readonly Typed[]): void {
  const isVariadic = specs.at(-1)?.arity === "variadic";
  check(
    isVariadic || inputs.length <= specs.length,
    () => `it has ${inputs.length} inputs, but takes ${specs.length}`,
  );
  for (const [index, { name, accepts, arity }] of specs.entries()) {
    const given = arity === "variadic" ? inputs.slice(index) : [inputs[index]];
    check(arity === "optional" || !given.includes(undefined), () => `input "${name}" is missing`);
    if (accepts === "any value") continue;
    check(given.length > 0, () => `input "${name}" is missing`);
    const type = given[0]?.type;
    if (!type) continue;
    const isOfOneType = given.every((other) => other?.type === type);
    check(isOfOneType, () => `its inputs "${name}" must all have the same type`);
    if ("like" in accepts) {
      const model = inputs[specs.findIndex((spec) => spec.name === accepts.like)];
      check(
        !model || model.type === type,
        () => `input "${name}" must have the type of input "${accepts.like}"`,
      );
    } else {
      const allowed =
        accepts === ANY_TENSOR ? "a tensor" : accepts.join(", ").replace(/, (\w+)$/, " or $1");
      check(accepts.includes(type as DataType), () => `input "${name}" must be ${allowed}`);
    }
  }
}
