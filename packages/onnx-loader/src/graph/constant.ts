import { type AttributeValue, type DataType, Tensor } from "@sardonyx/core";
import { quote } from "@sardonyx/core/plugin";
import { invalid } from "../errors.ts";

const PLAIN_TYPES: Readonly<Record<string, DataType>> = {
  float: "float32",
  int: "int64",
  string: "string",
};

/** The value of a Constant node, from whichever attribute holds it. */
export function constantOf(
  attributes: Readonly<Record<string, AttributeValue | undefined>>,
  node: string,
): Tensor {
  const entries = Object.entries(attributes);
  const describe = () => `Constant at node ${quote(node)}`;
  if (entries.length !== 1) {
    throw invalid(`${describe()} must have one attribute, not ${entries.length}.`);
  }
  const [[name, value]] = entries;
  if ((name === "value" || name === "sparse_value") && value instanceof Tensor) return value;

  const [, kind, plural] = /^value_(float|int|string)(s?)$/.exec(name) ?? [];
  const items: readonly unknown[] = Array.isArray(value) ? value : [value];
  const fits = (item: unknown) => {
    if (kind === "int") return typeof item === "bigint" || Number.isInteger(item);
    return typeof item === (kind === "float" ? "number" : "string");
  };
  if (!kind || Array.isArray(value) !== Boolean(plural) || !items.every(fits)) {
    throw invalid(`${describe()}: attribute ${quote(name)} is unknown, or of the wrong type.`);
  }
  return new Tensor(PLAIN_TYPES[kind], items as readonly number[], plural ? [items.length] : []);
}
