import { check } from "../errors.ts";
import { checkBroadcastsTo } from "../geometry/broadcast.ts";
import { flag } from "../graph/attributes.ts";
import type { Builder } from "../graph/builder.ts";
import { FLOAT, input, like, optional } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import type { Value } from "../graph/typed-graph.ts";
import { firstPositions } from "./append.ts";
import { Add, Mul, Sub } from "./arithmetic.ts";
import { reshape } from "./attention-parts.ts";
import { deriveRange, deriveSizes, reshapeTo } from "./derive.ts";
import { Gather } from "./gather.ts";
import { Concat, Slice, Split } from "./movement.ts";
import { checkCount, checkShape } from "./operands.ts";
import { Shape, Unsqueeze } from "./shape.ts";

/**
 * Rotates pairs of elements along the last axis, one pair for each cosine, and leaves any further
 * elements as they are. A pair is two neighbours if `isInterleaved`, and else one element from each
 * half of those that are rotated.
 */
function rotateInParts(
  build: Builder,
  x: Value,
  [cos, sin]: readonly Value[],
  isInterleaved: boolean,
): Value {
  const last = build.ints([-1]);
  const sizes = deriveSizes(build, 3, [x, cos], (dims, angles) => {
    const [size, pairs] = [dims[dims.length - 1], angles[angles.length - 1]];
    return [...(isInterleaved ? [2 * pairs, 0] : [pairs, pairs]), size - 2 * pairs];
  });
  const [first, second, rest] = build.ops(Split, [x, sizes], { axis: -1 }, 3);
  const everyOther = (start: number) =>
    build.op(Slice, [first, build.ints([start]), build.ints([2 ** 31]), last, build.ints([2])]);
  const [a, b] = isInterleaved ? [everyOther(0), everyOther(1)] : [first, second];
  const rotated = [
    build.op(Sub, [build.op(Mul, [a, cos]), build.op(Mul, [b, sin])]),
    build.op(Add, [build.op(Mul, [a, sin]), build.op(Mul, [b, cos])]),
  ];
  const join = (parts: Value[]) => build.op(Concat, parts, { axis: -1 });
  if (!isInterleaved) return join([...rotated, rest]);
  const pairs = join(rotated.map((part) => build.op(Unsqueeze, [part, last])));
  return join([reshapeTo(build, pairs, build.op(Shape, [first])), rest]);
}

/**
 * Rotary embedding as a backend sees it. The angles broadcast to `X`. With `lasts`, `X` is
 * `[batch, heads, length, size]`, the angles have a row for each position, and the rows of an item
 * end at its entry of `lasts`.
 */
export const Rotate = defineOperator("Rotate", {
  domain: "sardonyx",
  attributes: { interleaved: flag(false) },
  inputs: [
    input("X", FLOAT),
    input("cos_cache", like("X")),
    input("sin_cache", like("X")),
    optional("seqlens_k", ["int32"]),
  ],
  shapes([x, cos, sin, lasts]) {
    check(
      !(2 * cos.dims[cos.dims.length - 1] > x.dims[x.dims.length - 1]),
      "the rotated elements do not fit in a head",
    );
    checkShape(sin, cos.dims, "sin_cache");
    checkCount(lasts, x.dims[0], "seqlens_k");
    if (!lasts) {
      checkBroadcastsTo(cos.dims.slice(0, -1), x.dims.slice(0, -1), "what gives the positions");
    }
    return [x.dims];
  },
  expand(build, [x, cos, sin, lasts], { interleaved }) {
    if (!lasts) return [rotateInParts(build, x, [cos, sin], interleaved)];
    const first = reshape(build, firstPositions(build, x, lasts), [-1, 1, 1]);
    const positions = build.op(Add, [first, deriveRange(build, [x], (dims) => dims[2])]);
    const angles = [cos, sin].map((table) => build.op(Gather, [table, positions]));
    return [rotateInParts(build, x, angles, interleaved)];
  },
});
