import { choice } from "../graph/attributes.ts";
import { INTEGER, input, like, UNSIGNED } from "../graph/inputs.ts";
import { defineOperator, sameShape } from "../graph/operator.ts";
import { broadcastShape } from "./elementwise.ts";

function bitwise(name: string) {
  return defineOperator(name, {
    inputs: [input("A", INTEGER), input("B", like("A"))],
    isElementwise: true,
    shapes: broadcastShape,
  });
}

export const BitwiseAnd = bitwise("BitwiseAnd");
export const BitwiseOr = bitwise("BitwiseOr");
export const BitwiseXor = bitwise("BitwiseXor");
export const BitwiseNot = defineOperator("BitwiseNot", {
  inputs: [input("X", INTEGER)],
  isElementwise: true,
  shapes: sameShape,
});

/** A shift by the type's width or more gives 0. */
export const BitShift = defineOperator("BitShift", {
  attributes: { direction: choice(["LEFT", "RIGHT"]) },
  inputs: [input("X", UNSIGNED), input("Y", like("X"))],
  isElementwise: true,
  shapes: broadcastShape,
});
