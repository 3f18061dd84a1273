import { check } from "../errors.ts";
import { choice, int } from "../graph/attributes.ts";
import { ANY_TENSOR, input, like, optional } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import { type Dims, resolveAxis, UNKNOWN } from "../tensor/dims.ts";
import { Add, Mod, Sub } from "./arithmetic.ts";
import { reshape } from "./attention-parts.ts";
import { rowPicker } from "./cache-parts.ts";
import { Cast } from "./cast.ts";
import { deriveRange, deriveScalar, reshapeTo, ruledShape, withinRange } from "./derive.ts";
import { Less, Where } from "./logic.ts";
import { Concat } from "./movement.ts";
import { checkShape } from "./operands.ts";

export const TensorScatter = defineOperator("TensorScatter", {
  attributes: { axis: int(-2), mode: choice(["linear", "circular"], "linear") },
  inputs: [
    input("past_cache", ANY_TENSOR),
    input("update", like("past_cache")),
    optional("write_indices", ["int64"]),
  ],
  shapes([{ dims }, update, starts], attributes) {
    const axis = resolveAxis(attributes.axis, dims.length);
    check(axis > 0, "axis must not be that of the batch");
    checkShape(update, dims.with(axis, UNKNOWN), "update");
    check(!(update.dims[axis] > dims[axis]), "update must be no longer than the cache");
    checkShape(starts, [dims[0]], "write_indices");
    return [dims];
  },
  expand(build, [cache, update, given = build.ints([0])], { axis, mode }, node) {
    const shape = ruledShape(build, node);
    const lengthOf = (dims: Dims) => dims.at(axis) as number;
    const validStarts = deriveRange(
      build,
      [cache, update],
      (whole, part) => lengthOf(whole) - lengthOf(part) + 1,
    );
    const wrapped = build.op(Mod, [given, deriveScalar(build, "int64", [cache], lengthOf)]);
    const starts =
      mode === "linear"
        ? withinRange(build, given, validStarts)
        : build.op(Cast, [wrapped], { to: "int32" });

    const [length, count] = [cache, update].map((x) => deriveScalar(build, "int32", [x], lengthOf));
    const places = deriveRange(build, [cache], lengthOf);
    const sinceStart = build.op(Mod, [
      build.op(Sub, [places, reshape(build, starts, [-1, 1, 1])]),
      length,
    ]);
    const picks = build.op(Where, [
      build.op(Less, [sinceStart, count]),
      build.op(Add, [sinceStart, length]),
      places,
    ]);
    const pool = build.op(Concat, [cache, update], { axis });
    return [reshapeTo(build, rowPicker(build, pool, axis, picks)(pool), shape)];
  },
});
