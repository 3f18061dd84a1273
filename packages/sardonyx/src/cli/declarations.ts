// Writes a model's inputs and outputs as TypeScript, for
// `InferenceSession.create<Inputs, Outputs>`.

import { itemTypeOf } from "@sardonyx/core/internal";
import { describeType, isDataType, printable } from "@sardonyx/core/plugin";
import type { ValueInfo, ValueType } from "../index.ts";

/** The keys and values of a map are no tensors. */
function scalarOf(type: string): string {
  if (type === "string") return "string";
  return type.includes("int") ? "bigint" : "number";
}

function typeScriptOf(type: ValueType | undefined): string {
  if (!type) return "Tensor";
  if (isDataType(type)) return `Tensor<"${type}">`;
  const item = itemTypeOf(type);
  if (type.startsWith("sequence")) return `Array<${typeScriptOf(item)}>`;
  if (type.startsWith("optional")) return `${typeScriptOf(item)} | null`;
  const [key, value] = item.split(/,(.*)/);
  return `Map<${scalarOf(key)}, ${isDataType(value) ? scalarOf(value) : typeScriptOf(value as ValueType)}>`;
}

/**
 * Names from a model stay text: a property is a string literal, and nothing in a comment can end
 * it.
 */
function declareValue(value: ValueInfo, mayBeLeftOut: boolean): string[] {
  const property = /^[A-Za-z_]\w*$/.test(value.name)
    ? value.name
    : printable(JSON.stringify(value.name));
  return [
    `  /** ${describeType(value).replaceAll("*/", "*\\/")} */`,
    `  ${property}${mayBeLeftOut ? "?" : ""}: ${typeScriptOf(value.type)};`,
  ];
}

/** `defaulted` are the initializers that the model also lists as inputs. */
export function declareModel(
  inputs: readonly ValueInfo[],
  defaulted: readonly ValueInfo[],
  outputs: readonly ValueInfo[],
): string[] {
  const isOptional = ({ type }: ValueInfo) => type?.startsWith("optional") ?? false;
  const distinctOutputs = [...new Map(outputs.map((output) => [output.name, output])).values()];
  return [
    'import type { Tensor } from "sardonyx";',
    "",
    "export interface Inputs {",
    ...inputs.flatMap((input) => declareValue(input, isOptional(input))),
    ...defaulted.flatMap((input) => declareValue(input, true)),
    "}",
    "",
    "export interface Outputs {",
    ...distinctOutputs.flatMap((output) => declareValue(output, false)),
    "}",
  ];
}
