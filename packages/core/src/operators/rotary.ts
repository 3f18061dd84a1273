import { check } from "../errors.ts";
import { headDims } from "../geometry/attention.ts";
import { checkBroadcastsTo } from "../geometry/broadcast.ts";
import { flag, float, int } from "../graph/attributes.ts";
import type { Builder } from "../graph/builder.ts";
import { FLOAT, input, like, optional } from "../graph/inputs.ts";
import { defineOperator, type Operand } from "../graph/operator.ts";
import type { Value } from "../graph/typed-graph.ts";
import { type Dims, differ, sizeOf } from "../tensor/dims.ts";
import { Add } from "./arithmetic.ts";
import { deriveScalar, deriveSizes, rangeTo, reshapeTo, ruledShape } from "./derive.ts";
import { Gather } from "./gather.ts";
import { checkShape, checkSupported } from "./operands.ts";
import { Rotate } from "./rotate.ts";
import { Unsqueeze } from "./shape.ts";

const attributes = { interleaved: flag(false), num_heads: int(0), rotary_embedding_dim: int(0) };

interface Rotation {
  readonly interleaved: boolean;
  readonly num_heads: number;
  readonly rotary_embedding_dim: number;
}

/** Where no attribute tells it, a head is as large as what is rotated. */
function headSize(x: Dims, cos: Dims, { num_heads }: Rotation): number {
  if (x.length === 4) return x[3];
  return num_heads ? x[2] / num_heads : 2 * cos[cos.length - 1];
}

/** `places` is the dims of what tells each token's angles, or undefined for a start offset. */
function checkRotation(
  [x, cos, sin]: readonly Operand[],
  places: Dims | undefined,
  rotation: Rotation,
): Dims[] {
  const [batch, , length] = headDims(
    x.dims,
    x.dims.length === 3 ? rotation.num_heads || 1 : undefined,
    "the input",
  );
  const size = headSize(x.dims, cos.dims, rotation);
  const rotated = rotation.rotary_embedding_dim || size;
  check(
    !(rotated > size) && !(x.dims[x.dims.length - 1] % size),
    "the rotated elements do not fit in a head",
  );
  check(
    !differ(2 * cos.dims[cos.dims.length - 1], rotated),
    () => `cos_cache must have ${rotated / 2} columns`,
  );
  checkShape(sin, cos.dims, "sin_cache");
  check(
    !places || places.length === 2,
    "the positions must have one axis for the batch and one for the sequence",
  );
  if (places) checkBroadcastsTo(places, [batch, length], "what gives the positions");
  return [x.dims];
}

/**
 * The angles are `[batch, length, pairs]`. The heads of `x` come before or after its sequence axis,
 * and it is given both.
 */
function rotateHeads(
  build: Builder,
  x: Value,
  angles: readonly Value[],
  rotation: Rotation,
): Value {
  const byHead = deriveSizes(build, 5, [x, angles[0]], (dims, cos) => {
    const size = headSize(dims, cos, rotation);
    return dims.length === 4
      ? dims.toSpliced(3, 0, 1)
      : [dims[0], 1, dims[1], size === 0 ? 1 : dims[2] / size, size];
  });
  const perHead = angles.map((angle) => build.op(Unsqueeze, [angle, build.ints([1, 3])]));
  return build.op(Rotate, [reshapeTo(build, x, byHead), ...perHead], {
    interleaved: rotation.interleaved,
  });
}

export const RotaryEmbedding = defineOperator("RotaryEmbedding", {
  attributes,
  inputs: [
    input("X", FLOAT),
    input("cos_cache", like("X")),
    input("sin_cache", like("X")),
    optional("position_ids", ["int64"]),
  ],
  shapes([x, cos, sin, positions], rotation) {
    check(x.dims.length !== 3 || rotation.num_heads, "a 3D input needs num_heads");
    check(
      cos.dims.length === (positions ? 2 : 3),
      "cos_cache must have 2 axes with position_ids, and 3 without",
    );
    return checkRotation([x, cos, sin], positions?.dims ?? cos.dims.slice(0, 2), rotation);
  },
  expand(build, [x, cos, sin, positions], rotation, node) {
    const shape = ruledShape(build, node);
    const angles = [cos, sin].map((cache) =>
      positions ? build.op(Gather, [cache, positions]) : cache,
    );
    return [reshapeTo(build, rotateHeads(build, x, angles, rotation), shape)];
  },
});

/** onnxruntime reads `num_heads` only where a part of each head is rotated. */
function microsoftRotation(rotation: Rotation): Rotation {
  return rotation.rotary_embedding_dim ? rotation : { ...rotation, num_heads: 0 };
}

/** A single position is that of the first token. `scale` has no effect in onnxruntime either. */
export const MicrosoftRotaryEmbedding = defineOperator("RotaryEmbedding", {
  domain: "com.microsoft",
  attributes: { ...attributes, scale: float(1), is_packed_batching: flag(false) },
  inputs: [
    input("input", FLOAT),
    input("position_ids", ["int64"]),
    input("cos_cache", like("input")),
    input("sin_cache", like("input")),
  ],
  shapes([x, { dims }, cos, sin], rotation, node) {
    checkSupported(node, !rotation.is_packed_batching, "is_packed_batching");
    check(cos.dims.length === 2, "cos_cache must have 2 axes");
    const mayBeOffset = !differ(sizeOf(dims), 1);
    return checkRotation(
      [x, cos, sin],
      mayBeOffset ? undefined : dims,
      microsoftRotation(rotation),
    );
  },
  expand(build, [x, given, cos, sin], rotation, node) {
    const shape = ruledShape(build, node);
    const steps = deriveScalar(build, "int64", [given, x], (dims, input) => {
      return differ(sizeOf(dims), 1) ? 1 : sizeOf(dims) * input[input.length - 2];
    });
    const matrix = deriveSizes(build, 2, [given], (dims) => (dims.length === 2 ? dims : [1, 1]));
    const positions = build.op(Add, [reshapeTo(build, given, matrix), rangeTo(build, steps)]);
    const angles = [cos, sin].map((cache) => build.op(Gather, [cache, positions]));
    return [reshapeTo(build, rotateHeads(build, x, angles, microsoftRotation(rotation)), shape)];
  },
});
