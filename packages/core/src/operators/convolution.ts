import { check } from "../errors.ts";
import { type ConvGeometry, convGeometry, convTransposeGeometry } from "../geometry/convolution.ts";
import { int, ints, maybe } from "../graph/attributes.ts";
import { FLOAT, input, like, optional } from "../graph/inputs.ts";
import { defineOperator, type Operand } from "../graph/operator.ts";
import { type Dims, mayMatch } from "../tensor/dims.ts";
import { windowAttributes } from "./window-attributes.ts";

const attributes = { ...windowAttributes, group: int(1), kernel_shape: maybe(ints()) };
const inputs = [input("X", FLOAT), input("W", like("X")), optional("B", like("X"))] as const;

function withBias({ output }: ConvGeometry, bias: Operand | undefined): Dims[] {
  check(
    !bias || mayMatch(bias.dims, [output[1]]),
    () => `the bias must have one value for each of ${output[1]} channels`,
  );
  return [output];
}

export const Conv = defineOperator("Conv", {
  attributes,
  inputs,
  shapes: ([x, weights, bias], window) =>
    withBias(convGeometry(x.dims, weights.dims, window), bias),
});

export const ConvTranspose = defineOperator("ConvTranspose", {
  attributes: { ...attributes, output_padding: maybe(ints()), output_shape: maybe(ints()) },
  inputs,
  shapes: ([x, weights, bias], window) =>
    withBias(convTransposeGeometry(x.dims, weights.dims, window), bias),
});
