import {
  type AttributeSpec,
  bigints,
  choice,
  floats,
  maybe,
  texts,
} from "../../graph/attributes.ts";
import type { DataType } from "../../tensor/data-types.ts";
import { Tensor } from "../../tensor/tensor.ts";

export const domain = "ai.onnx.ml";

export const FEATURE: readonly DataType[] = ["float32", "float64", "int64", "int32"];

/** In the order of TreeEnsemble's codes. */
export const POST_TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"] as const;

export const post_transform = choice(POST_TRANSFORMS, "NONE");

/** An optional list that is read as a vector, so that lists of all types are handled alike. */
function vector(type: DataType, list: AttributeSpec<readonly (number | bigint | string)[]>) {
  const parse = (given: unknown): Tensor | undefined => {
    if (given instanceof Tensor && given.type === type) return given;
    const values = list.parse(given);
    return values && new Tensor(type, values);
  };
  return maybe({ expected: list.expected, parse });
}

export const floatList = vector("float32", floats());
export const int64List = vector("int64", bigints());
export const stringList = vector("string", texts());

/** An integer that stays exact beyond 2^53. */
export function int64(fallback: bigint): AttributeSpec<bigint> {
  return { expected: "an integer", parse: (given) => bigints().parse([given])?.[0], fallback };
}

/** A choice that the model stores as its position in `choices`. */
export function numbered<const T extends string>(
  choices: readonly T[],
  fallback: NoInfer<T>,
): AttributeSpec<T> {
  const parse = (given: unknown) => choices.find((name, code) => given === name || given === code);
  return { expected: `a code from 0 to ${choices.length - 1}`, parse, fallback };
}
