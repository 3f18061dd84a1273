import { check } from "../errors.ts";
import { choice, flag } from "../graph/attributes.ts";
import { FLOAT, input, NUMERIC, parameter } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import { allAxes, differ, UNKNOWN, unknownDims } from "../tensor/dims.ts";
import { numbersOf } from "../tensor/elements.ts";
import { Add, Div, Max, Mul, Sub } from "./arithmetic.ts";
import { reshape } from "./attention-parts.ts";
import { Cast } from "./cast.ts";
import { rangeTo } from "./derive.ts";
import { Gather } from "./gather.ts";
import { checkShape } from "./operands.ts";

export const GridSample = defineOperator("GridSample", {
  attributes: {
    align_corners: flag(false),
    mode: choice(["linear", "nearest", "cubic"], "linear"),
    padding_mode: choice(["zeros", "border", "reflection"], "zeros"),
  },
  inputs: [input("X", [...NUMERIC, "bool", "string"]), input("grid", FLOAT)],
  types([x], { mode }) {
    check(
      x.type !== "string" || mode === "nearest",
      'strings can be sampled only in mode "nearest"',
    );
    return [x.type];
  },
  shapes([x, grid]) {
    const [batch, channels, ...spatial] = x.dims;
    check(
      spatial.length > 0,
      "the input needs a batch axis, a channel axis and at least one spatial axis",
    );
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
  expand(build, [theta, size], { align_corners }) {
    const rank = theta.dims?.[1] ?? UNKNOWN;
    if (size.dims?.[0] !== rank + 2 || theta.dims?.length !== 3 || theta.dims[2] !== rank + 1) {
      return undefined;
    }
    const sizeAt = (axis: number) =>
      build.op(Gather, [size, reshape(build, build.ints([axis]), [])]);
    // Each is `[batch, ones for the image, coordinate]`. The columns are for the innermost axis
    // first, and then the shift.
    const columnAt = (index: number) =>
      reshape(build, build.op(Gather, [theta, build.ints([index])], { axis: 2 }), [
        0,
        ...new Array(rank).fill(1),
        rank,
      ]);
    const terms = allAxes(rank).map((index) => {
      const length = sizeAt(rank + 1 - index);
      const [places, count] = [rangeTo(build, length), length].map((value) =>
        build.op(Cast, [value], { to: theta.type }),
      );
      const one = build.scalar(theta, 1);
      const offsets = build.op(Sub, [build.op(Add, [places, places]), build.op(Sub, [count, one])]);
      const centres = build.op(Div, [
        offsets,
        align_corners ? build.op(Max, [build.op(Sub, [count, one]), one]) : count,
      ]);
      return build.op(Mul, [
        columnAt(index),
        reshape(build, centres, [0, ...new Array(index + 1).fill(1)]),
      ]);
    });
    return [terms.reduce((sum, term) => build.op(Add, [sum, term]), columnAt(rank))];
  },
});
