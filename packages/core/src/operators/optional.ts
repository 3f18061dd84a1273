import { check, quote } from "../errors.ts";
import { maybe, text } from "../graph/attributes.ts";
import { input, optional } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import { isDataType } from "../tensor/data-types.ts";
import { Tensor } from "../tensor/tensor.ts";
import { plainTypeOf } from "./containers.ts";

export const Optional = defineOperator("Optional", {
  attributes: { type: maybe(text()) },
  inputs: [optional("input", "any value")],
  types([item], attributes) {
    const type = item?.type ?? attributes.type;
    check(type !== undefined, 'it needs an input or the attribute "type"');
    const isAllowed = isDataType(type.replace(/^sequence<(.*)>$/, "$1"));
    check(
      isAllowed,
      () => `an optional holds a tensor or a sequence of tensors, not ${quote(type)}`,
    );
    return [`optional<${type}>`];
  },
  run: ([item]) => [item ?? null],
});

export const OptionalHasElement = defineOperator("OptionalHasElement", {
  inputs: [optional("input", "any value")],
  types: () => ["bool"],
  looseShapes: () => [[]],
  run: ([item]) => [new Tensor("bool", [Boolean(item)], [])],
});

export const OptionalGetElement = defineOperator("OptionalGetElement", {
  inputs: [input("input", "any value")],
  types: ([{ type }]) => [plainTypeOf(type)],
  looseShapes: ([{ dims }]) => [dims],
  run([item]) {
    check(item, "the optional is empty");
    return [item];
  },
});
