// What happens to keys and values on their way into a decoder's cache.

import {
  Append,
  broadcast,
  counterAlong,
  FLOAT,
  laneStarts,
  narrow,
  Rotate,
  typeSet,
} from "@sardonyx/core/internal";
import { check, numbersOf, resolveIndex, sizeOf } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { asBits, type View } from "../plan/view.ts";
import { reshape } from "../shaders/copy.ts";
import { forEachIndex, map, move } from "../shaders/map.ts";

/** The position of the first of `u.rows` rows that end at `last`. A padded prompt starts at 0. */
const FIRST_POSITION = "max(last, u.rows - 1) - (u.rows - 1)";

/** A number for each item of the batch, as an operand over `[batch, heads, length, size]`. */
function perItem(plan: PlanBuilder, vector: View): View {
  return reshape(plan, vector, [sizeOf(vector.dims), 1, 1, 1]);
}

const rotate = kernel(Rotate, {
  types: FLOAT,
  typedInput: 0,
  emit(plan, [x, cos, sin, lasts], { attributes: { interleaved } }) {
    const { dims } = x;
    const inner = dims.length - 1;
    const pairs = cos.dims[cos.dims.length - 1];
    const rowsOf = (table: View) => {
      const spread = broadcast(lasts ? narrow(table, 0, 0, 1) : table, dims.with(inner, pairs));
      return laneStarts(spread, inner, dims);
    };
    const position = /* wgsl */ `let position = ${FIRST_POSITION} + row;
if (position >= u.positions || position < 0) {
  reportFault(vec2u(u32(position), 0), u.positions);
}`;
    const body = /* wgsl */ `if (column >= 2 * u.pairs) { return x_at(start + column * u.stride); }
${lasts ? position : "let position = 0;"}
let pair = ${interleaved ? "column / 2" : "column % u.pairs"};
let first = ${interleaved ? "2 * pair" : "pair"};
let a = x_at(start + first * u.stride);
let b = x_at(start + (first + ${interleaved ? "1" : "u.pairs"}) * u.stride);
let cosine = cosines_at(cosineRow + position * u.cosineRowStride + pair * u.cosineStride);
let sine = sines_at(sineRow + position * u.sineRowStride + pair * u.sineStride);
return select(a * sine + b * cosine, a * cosine - b * sine, column == first);`;
    const result = map(plan, dims, {
      type: "float32",
      operands: {
        start: laneStarts(x, inner, dims),
        column: counterAlong(dims, inner),
        cosineRow: rowsOf(cos),
        sineRow: rowsOf(sin),
        row: lasts && counterAlong(dims, 2),
        last: lasts && perItem(plan, lasts),
      },
      reads: { x, cosines: cos, sines: sin },
      uniforms: {
        pairs,
        rows: lasts ? dims[2] : 0,
        positions: cos.dims[0],
        stride: x.strides[inner],
        cosineRowStride: cos.strides[0],
        sineRowStride: sin.strides[0],
        cosineStride: cos.strides[cos.dims.length - 1],
        sineStride: sin.strides[sin.dims.length - 1],
      },
      body,
      check: lasts && resolveIndex,
    });
    return [result];
  },
});

/** Writes only the fresh rows. Core has checked the lengths. */
function appendInPlace(plan: PlanBuilder, cache: View, fresh: View, lasts: View): View {
  const { dims } = fresh;
  const body = /* wgsl */ `let place = fresh_place(index);
  let last = lasts_at(place.lasts);
  cache_put(place.cache + (${FIRST_POSITION}) * u.stride, fresh_at(place.fresh));`;
  forEachIndex(plan, { count: sizeOf(dims) }, body, {
    reads: { fresh: asBits(fresh), lasts },
    writes: { cache: asBits(cache) },
    uniforms: { rows: dims[2], stride: cache.strides[2] },
    walks: { fresh: { dims, operands: { fresh, cache, lasts: broadcast(lasts, dims) } } },
  });
  return cache;
}

function checkLast(last: bigint, total: number): void {
  check(false, `index ${last} is out of range for an axis of size ${total}`);
}

const append = kernel(Append, {
  types: /* @__PURE__ */ typeSet(["float32", "float16"]),
  typedInput: 1,
  emit(plan, [past, fresh, lengths], { node, known: [, , , total], shapes: [dims] }) {
    const last = perItem(plan, lengths);
    const body = /* wgsl */ `
if (last < 0 || last >= u.total) { reportFault(widen_i32(last), u.total); }
let first = ${FIRST_POSITION};
${past ? "if (row < first) { return past_at(pastRow + row * u.pastStride); }" : ""}
if (row - first < u.rows) { return fresh_at(freshRow + (row - first) * u.freshStride); }
return 0u;`;
    const anew = () =>
      move(plan, dims, {
        type: fresh.type,
        operands: {
          last,
          row: counterAlong(dims, 2),
          freshRow: laneStarts(fresh, 2, dims),
          pastRow: past && laneStarts(past, 2, dims),
        },
        reads: { fresh: asBits(fresh), past: past && asBits(past) },
        uniforms: {
          rows: fresh.dims[2],
          total: numbersOf(total)[0],
          freshStride: fresh.strides[2],
          pastStride: past?.strides[2] ?? 0,
        },
        body,
        check: checkLast,
      });
    if (!past) return [anew()];
    const cache = plan.grownInPlace(node.outputs[0], past);
    return [plan.either(!!cache, () => appendInPlace(plan, cache ?? past, fresh, last), anew)];
  },
});

export const cacheKernels = [rotate, append];
