import { choice, dataType, flag } from "../graph/attributes.ts";
import { ANY_TENSOR, input } from "../graph/inputs.ts";
import { defineOperator, sameShape } from "../graph/operator.ts";
import { cast } from "../tensor/cast.ts";

const rounding = { saturate: flag(true), round_mode: choice(["up", "down", "nearest"], "up") };

export const Cast = defineOperator("Cast", {
  attributes: { to: dataType(), ...rounding },
  inputs: [input("input", ANY_TENSOR)],
  types: (_, { to }) => [to],
  isElementwise: true,
  shapes: sameShape,
  evaluate: ([x], attributes) => [cast(x, attributes.to, attributes)],
});

export const CastLike = defineOperator("CastLike", {
  attributes: rounding,
  inputs: [input("input", ANY_TENSOR), input("target_type", ANY_TENSOR)],
  isAlwaysExpanded: true,
  types: ([, target]) => [target.type],
  isElementwise: true,
  shapes: sameShape,
  expand: (build, [x, target], attributes) => [
    build.op(Cast, [x], { ...attributes, to: target.type }),
  ],
});
