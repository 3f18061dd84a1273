import { check } from "../../errors.ts";
import { headDims } from "../../geometry/attention.ts";
import { flag, float, int, ints } from "../../graph/attributes.ts";
import { FLOAT, input, like } from "../../graph/inputs.ts";
import { defineOperator } from "../../graph/operator.ts";
import { differ, UNKNOWN } from "../../tensor/dims.ts";
import { Mul } from "../arithmetic.ts";
import { reshape } from "../attention-parts.ts";
import { deriveSizes, reshapeTo, ruledShape } from "../derive.ts";
import { Gather, GatherElements } from "../gather.ts";
import { Transpose } from "../movement.ts";
import { checkShape, checkSupported } from "../operands.ts";
import { RotaryEmbedding } from "../rotary.ts";
import { domain } from "./parts.ts";

/** Far beyond any head. It bounds the table that an attribute can ask for. */
const LONGEST_SECTION = 2 ** 16;

/** For each pair of a head, which of a token's three positions gives its angle. */
function streamsOf(sections: readonly number[], isInterleaved: boolean): number[] {
  const inOrder = sections.flatMap((size, stream) => new Array<number>(size).fill(stream));
  return isInterleaved
    ? inOrder.map((_, pair) => (pair < 3 * sections[pair % 3] ? pair % 3 : 0))
    : inOrder;
}

/** Qwen's rotary embedding, in which a token has a position in time, in height and in width. */
export const MRotaryEmbedding = defineOperator("MRotaryEmbedding", {
  domain,
  attributes: {
    mrope_section: ints(),
    mrope_layout: int(0),
    interleaved: flag(false),
    num_heads: int(0),
    rotary_embedding_dim: int(0),
    scale: float(1),
    is_packed_batching: flag(false),
  },
  inputs: [
    input("input", FLOAT),
    input("position_ids", ["int64"]),
    input("cos_cache", like("input")),
    input("sin_cache", like("input")),
  ],
  types([x], { mrope_section, mrope_layout, is_packed_batching }, node) {
    checkSupported(node, !is_packed_batching, "is_packed_batching");
    const areSizes = mrope_section.every((size) => size >= 0 && size <= LONGEST_SECTION);
    check(mrope_section.length === 3 && areSizes, "mrope_section must have 3 sizes");
    check(mrope_layout === 0 || mrope_layout === 1, "mrope_layout must be 0 or 1");
    return [x.type];
  },
  shapes(
    [x, positions, cos, sin],
    { mrope_section: [time, height, width], num_heads, rotary_embedding_dim },
  ) {
    const [batch, , length, size] = headDims(
      x.dims,
      x.dims.length === 3 ? num_heads : undefined,
      "the input",
    );
    const pairs = time + height + width;
    check(
      !differ(2 * pairs, rotary_embedding_dim || size),
      "mrope_section must add up to the pairs that are rotated",
    );
    checkShape(positions, [3, batch, length], "position_ids");
    checkShape(cos, [UNKNOWN, pairs], "cos_cache");
    checkShape(sin, cos.dims, "sin_cache");
    return [x.dims];
  },
  expand(build, [x, positions, ...caches], attributes, node) {
    const { mrope_section, mrope_layout, scale, interleaved, num_heads, rotary_embedding_dim } =
      attributes;
    const shape = ruledShape(build, node);
    const streams = streamsOf(mrope_section, mrope_layout === 1);
    const byToken = build.op(Transpose, [reshape(build, positions, [3, -1])]);
    const rows = build.op(Gather, [byToken, build.ints(streams)], { axis: 1 });
    const perToken = deriveSizes(build, 3, [positions], ([, batch, length]) => [
      batch,
      length,
      streams.length,
    ]);
    const angles = caches.map((cache) => {
      const picked = reshapeTo(build, build.op(GatherElements, [cache, rows]), perToken);
      return scale === 1 ? picked : build.op(Mul, [picked, build.scalar(picked, scale)]);
    });
    const rotated = build.op(RotaryEmbedding, [x, ...angles], {
      interleaved,
      num_heads,
      rotary_embedding_dim,
    });
    return [reshapeTo(build, rotated, shape)];
  },
});
