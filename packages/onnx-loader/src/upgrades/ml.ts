import type { OldNode, Upgrades } from "./old-node.ts";

/**
 * Types decide, as in onnxruntime. Where none is declared, the one default that is set tells the
 * output's type.
 */
function readsStrings(node: OldNode): boolean {
  const inputType = node.draft.declaredTypeOf(node.input(0));
  if (inputType) return inputType === "string";
  const outputType = node.draft.declaredTypeOf(node.outputs[0]);
  if (outputType) return outputType !== "string";
  const hasIntegerDefault = node.attributes.default_int64 !== undefined;
  if (hasIntegerDefault !== (node.attributes.default_string !== undefined)) {
    return hasIntegerDefault;
  }
  throw node.fault("it must have exactly one of default_int64 and default_string");
}

/**
 * The first LabelEncoder mapped between a list of strings and their indices, in either direction.
 */
function labelList(node: OldNode): void {
  const labels = node.take("classes_strings", "strings") ?? [];
  const indices = labels.map((_, index) => index);
  if (readsStrings(node)) {
    node.take("default_string", "string");
    Object.assign(node.attributes, { keys_strings: labels, values_int64s: indices });
  } else {
    delete node.attributes.default_int64;
    Object.assign(node.attributes, { keys_int64s: indices, values_strings: labels });
  }
}

export const mlUpgrades: Upgrades = { LabelEncoder: [[2, labelList]] };
