import type { Builder } from "../graph/builder.ts";
import type { Value } from "../graph/typed-graph.ts";
import { sizeOf } from "../tensor/dims.ts";
import { Add, Mul } from "./arithmetic.ts";
import { deriveRange, deriveScalar, deriveSizes, reshapeTo } from "./derive.ts";
import { Gather } from "./gather.ts";

/**
 * A function that picks entries of one axis, differently for each item of the batch, by copying
 * whole rows. It serves any tensor that has the sizes of `model` up to that axis. `picks` is int32
 * `[batch, 1, count]`, and the result is `[batch, the axes between, count, the axes after]`.
 */
export function rowPicker(
  build: Builder,
  model: Value,
  axis: number,
  picks: Value,
): (pool: Value) => Value {
  const lanes = deriveRange(build, [model], (dims) => sizeOf(dims.slice(0, axis)));
  const length = deriveScalar(build, "int32", [model], (dims) => dims.at(axis) as number);
  const byItem = deriveSizes(build, 3, [model], (dims) => [
    dims[0],
    sizeOf(dims.slice(1, axis)),
    1,
  ]);
  const rows = build.op(Add, [reshapeTo(build, build.op(Mul, [lanes, length]), byItem), picks]);
  return (pool) => {
    const matrix = deriveSizes(build, 2, [pool], (dims) => {
      const fromAxis = dims.slice(axis);
      return [sizeOf(dims.slice(0, axis)) * fromAxis[0], sizeOf(fromAxis, 1)];
    });
    return build.op(Gather, [reshapeTo(build, pool, matrix), rows]);
  };
}
