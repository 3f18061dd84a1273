import { check } from "../errors.ts";
import { choice, flag } from "../graph/attributes.ts";
import { FLOAT, input, NUMERIC, parameter } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import { differ, UNKNOWN, unknownDims } from "../tensor/dims.ts";
import { numbersOf } from "../tensor/elements.ts";
import { checkShape } from "./operands.ts";

export const GridSample = defineOperator("GridSample", {
  attributes: {
    align_corners: flag(false),
    mode: choice(["linear", "nearest", "cubic"], "linear"),
    padding_mode: choice(["zeros", "border", "reflection"], "zeros"),
  },
  inputs: [input("X", [...NUMERIC, "bool", "string"]), input("grid", FLOAT)],
  types([x], { mode }) {
    check(x.type !== "string" || mode === "nearest", 'strings can be sampled only in mode "nearest"');
    return [x.type];
  },
  shapes([x, grid]) {
    const [batch, channels, ...spatial] = x.dims;
    check(spatial.length > 0, "the input needs a batch axis, a channel axis and at least one spatial axis");
    checkShape(grid, [batch, ...spatial.map(() => UNKNOWN), spatial.length], "grid");
    return [[batch, channels, ...grid.dims.slice(1, -1)]];
  },
});

export const AffineGrid = defineOperator("AffineGrid", {
  attributes: { align_corners: flag(false) },
  inputs: [input("theta", FLOAT), parameter(input("size", ["int64"]))],
  shapes([theta, size]) {
    checkShape(size, [UNKNOWN], "size");
    const rank = size.dims[0] - 2;
    check(!(differ(rank, 2) && differ(rank, 3)), "size must have 4 or 5 values");
    if (!size.constant) return [unknownDims(rank + 2)];
    const [batch, , ...spatial] = numbersOf(size.constant);
    checkShape(theta, [batch, rank, rank + 1], "theta");
    return [[batch, ...spatial, rank]];
  },
});
