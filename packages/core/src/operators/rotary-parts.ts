import type { Builder } from "../graph/builder.ts";
import type { Value } from "../graph/typed-graph.ts";
import { Add, Mul, Sub } from "./arithmetic.ts";
import { deriveSizes, reshapeTo } from "./derive.ts";
import { Concat, Slice, Split } from "./movement.ts";
import { Shape, Unsqueeze } from "./shape.ts";

/**
 * Rotates pairs of elements along the last axis, one pair for each cosine, and leaves any further elements as they are.
 * A pair is two neighbours if `isInterleaved`, and else one element from each half of those that are rotated.
 */
export function rotate(build: Builder, x: Value, [cos, sin]: readonly Value[], isInterleaved: boolean): Value {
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
