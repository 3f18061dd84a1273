// Checks what a custom operator says of its attributes, inputs and outputs, and puts it in core's
// terms.

import { quote, SardonyxError } from "../errors.ts";
import {
  type AttributeSpec,
  float,
  floats,
  int,
  ints,
  tensor,
  text,
  texts,
} from "../graph/attributes.ts";
import { ANY_TENSOR, type InputSpec, input, like, optional } from "../graph/inputs.ts";
import type { Operator } from "../graph/operator.ts";
import { type DataType, isDataType, type ValueType } from "../tensor/data-types.ts";
import type { CustomAttribute, CustomInput, CustomOperator } from "./definition.ts";

const ATTRIBUTE_KINDS = { int, ints, float, floats, string: text, strings: texts, tensor };

export function checkDefinition(condition: unknown, problem: string): asserts condition {
  if (!condition) throw new SardonyxError("INVALID_ARGUMENT", `registerOperator: ${problem}.`);
}

/** A misspelt key would otherwise be ignored. */
export function checkKeys(given: unknown, keys: readonly string[], what: string): void {
  const isObject = typeof given === "object" && given !== null && !Array.isArray(given);
  checkDefinition(isObject, `${what} must be an object, with the keys ${keys.join(", ")}`);
  for (const key of Object.keys(given)) {
    checkDefinition(
      keys.includes(key),
      `${what} has the unknown key ${quote(key)}; the keys are ${keys.join(", ")}`,
    );
  }
}

function attributeSpecOf(name: string, given: CustomAttribute): AttributeSpec {
  const what = `attribute ${quote(name)}`;
  checkKeys(given, ["type", "default"], what);
  const kinds = Object.keys(ATTRIBUTE_KINDS);
  checkDefinition(
    kinds.includes(given.type),
    `the type of ${what} must be one of ${kinds.join(", ")}`,
  );
  const spec = ATTRIBUTE_KINDS[given.type]();
  const fallback = spec.parse(given.default);
  checkDefinition(
    given.default === undefined || fallback !== undefined,
    `the default of ${what} must be ${spec.expected}`,
  );
  return { ...spec, fallback };
}

/** The position of the required input that a type is `like`, or else -1. */
function modelOf(type: unknown, inputs: readonly CustomInput[]): number {
  return inputs.findIndex(
    (other) => other.name === (type as { like?: unknown } | null)?.like && !other.optional,
  );
}

function inputSpecOf(given: CustomInput, earlier: readonly CustomInput[]): InputSpec {
  checkKeys(given, ["name", "type", "optional"], `input ${earlier.length}`);
  const { name, type = ANY_TENSOR } = given;
  const isNew = typeof name === "string" && !earlier.some((other) => other.name === name);
  checkDefinition(isNew, `input ${earlier.length} needs a name of its own`);
  const make = given.optional ? optional : input;
  const model = earlier[modelOf(type, earlier)];
  if (model) return make(name, like(model.name));
  const types: readonly unknown[] = Array.isArray(type) ? type : [type];
  const forms =
    'one such as "float32", a list of those, or { like: name } with an earlier required input';
  checkDefinition(
    types.length > 0 && types.every(isDataType),
    `the type of input ${quote(name)} must be ${forms}`,
  );
  return make(name, types as readonly DataType[]);
}

export function signatureOf(
  definition: CustomOperator,
): Pick<Operator, "attributes" | "inputs" | "outputs" | "types"> {
  const { attributes = {}, inputs, outputs } = definition;
  const isRecord =
    typeof attributes === "object" && attributes !== null && !Array.isArray(attributes);
  checkDefinition(
    isRecord,
    '"attributes" must be an object, such as { alpha: { type: "float", default: 1 } }',
  );
  checkDefinition(
    Array.isArray(inputs),
    '"inputs" must be a list, such as [{ name: "x", type: "float32" }]',
  );
  checkDefinition(
    Array.isArray(outputs) && outputs.length > 0,
    '"outputs" must be a list of types, such as ["float32"]',
  );
  const specs = inputs.map((given, index) => inputSpecOf(given, inputs.slice(0, index)));
  const typesOrModels = outputs.map((type, index) => {
    const forms = 'one such as "float32", or { like: name } with a required input';
    checkDefinition(
      isDataType(type) || modelOf(type, inputs) >= 0,
      `the type of output ${index} must be ${forms}`,
    );
    return isDataType(type) ? type : modelOf(type, inputs);
  });
  return {
    attributes: Object.fromEntries(
      Object.entries(attributes).map(([name, given]) => [name, attributeSpecOf(name, given)]),
    ),
    inputs: specs,
    outputs: outputs.length,
    types: (facts) =>
      typesOrModels.map(
        (type) => (typeof type === "number" ? facts[type]?.type : type) as ValueType,
      ),
  };
}
