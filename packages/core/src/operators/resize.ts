import { COORDINATE_MODES, resizeGeometry } from "../geometry/resize.ts";
import { choice, flag, float, ints, maybe } from "../graph/attributes.ts";
import { ANY_TENSOR, FLOAT, INDEX, input, optional, parameter } from "../graph/inputs.ts";
import { areKnown, defineOperator } from "../graph/operator.ts";
import { unknownDims } from "../tensor/dims.ts";

export const Resize = defineOperator("Resize", {
  attributes: {
    mode: choice(["nearest", "linear", "cubic"], "nearest"),
    coordinate_transformation_mode: choice(COORDINATE_MODES, "half_pixel"),
    nearest_mode: choice(
      ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"],
      "round_prefer_floor",
    ),
    keep_aspect_ratio_policy: choice(["stretch", "not_larger", "not_smaller"], "stretch"),
    cubic_coeff_a: float(-0.75),
    extrapolation_value: float(0),
    exclude_outside: flag(false),
    antialias: flag(false),
    axes: maybe(ints()),
  },
  inputs: [
    input("X", ANY_TENSOR),
    parameter(optional("roi", FLOAT)),
    parameter(optional("scales", ["float32"])),
    parameter(optional("sizes", INDEX)),
  ],
  shapes([{ dims }, roi, scales, sizes], attributes) {
    if (!areKnown(roi, scales, sizes)) return [unknownDims(dims.length)];
    const axes = resizeGeometry(
      dims,
      [roi?.constant, scales?.constant, sizes?.constant],
      attributes,
    );
    return [axes.map(({ output }) => output)];
  },
});
