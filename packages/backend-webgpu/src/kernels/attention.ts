// Both attention shaders read keys and values where they lie, and only those that a query can see.
// This is what they share: where a head's operands are, which keys a query reaches, and what masks
// do to a score.

import { Attend, AttentionLayout, FLOAT } from "@sardonyx/core/internal";
import { numbersOf, sizeOf } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { asFloats, type View } from "../plan/view.ts";
import { type AttentionSizes, attendFew, attendMany } from "../shaders/attention.ts";
import { reshape } from "../shaders/copy.ts";
import { float } from "../shaders/uniforms.ts";

/** So few queries would leave most of a tile empty. */
const FEW_QUERIES = 4;
const FARTHEST_REACH = 2 ** 30;

/**
 * `lasts` has the position of each item's last key. Beyond it, a query is padding, and sees what
 * the last token does.
 */
function declareReach(hasLasts: boolean, padsQueries: boolean): string {
  return /* wgsl */ `
fn reachOf(head: head_Place, query: i32) -> vec2i {
  let count = ${hasLasts ? "clamp(lasts_at(head.lasts), -1, u.keys - 1) + 1" : "u.keys"};
  let start = ${hasLasts ? "count - u.queries" : "u.start"};
  let own = ${padsQueries ? "max(start, 0)" : "start"} + query;
  let position = ${hasLasts ? "min(own, count - 1)" : "own"};
  let first = select(max(position - u.before, 0), 0, u.before < 0);
  return vec2i(first, select(min(position + u.after + 1, count), count, u.after < 0));
}`;
}

function declareScore(isCapped: boolean, hasVisible: boolean, hasBias: boolean): string {
  const at = (name: string) =>
    `${name}_at(head.${name} + query * u.${name}Row + key * u.${name}Column)`;
  return /* wgsl */ `
fn scoreOf(head: head_Place, query: i32, key: i32, product: f32) -> f32 {
  var score = product;
  ${isCapped ? "score = hyperbolicTangent(score / u.softcap) * u.softcap;" : ""}
  ${hasVisible ? `score = select(u.fill, score, ${at("visible")} != 0u);` : ""}
  return score${hasBias ? ` + ${at("bias")}` : ""};
}`;
}

function declareEnds(hasSinks: boolean, clearsNan: boolean): string {
  return /* wgsl */ `
fn sinkOf(head: head_Place) -> f32 {
  return ${hasSinks ? "sinks_at(head.sinks)" : "opaque(0xff800000u)"};
}
fn store(head: head_Place, query: i32, column: i32, blend: f32, sum: f32) {
  var value = select(blend / sum, select(notANumber(), 0.0, u.clearsBlind != 0), isZero(sum));
  ${clearsNan ? "value = select(value, 0.0, isNan_f32(sum));" : ""}
  result_put(head.result + query * u.resultRow + column * u.resultColumn, value);
}`;
}

export const attention = kernel(Attend, {
  types: FLOAT,
  typedInput: 0,
  unviewed: [1, 2],
  declines: ({ inputs: [, k, v] }) =>
    [k, v].every(({ type }) => type === "float32" || type === "float16")
      ? undefined
      : "webgpu has it only for float32 and float16 keys and values",
  emit(
    plan,
    [q, , , visible, bias, lasts, , sinks],
    { node, attributes, known: [, , , , , , start], shapes: [dims] },
  ) {
    const layout = new AttentionLayout(plan.bindings, node);
    const { leading, queries, keys } = layout;
    const [depth, columns] = [layout.k, layout.v].map((view) => view.dims[view.dims.length - 1]);
    // With each query's heads side by side, merging them moves nothing.
    const result = plan.allocate("float32", dims, dims.length === 4 ? [0, 2, 1, 3] : undefined);
    const perHead = (vector: View | undefined, ones: number[]) =>
      vector && layout.byQueryHead(reshape(plan, vector, [sizeOf(vector.dims), ...ones]), 1, 1);
    const all = {
      result: layout.byQueryHead(result, queries, columns),
      q: layout.byQueryHead(q, queries, depth),
      k: asFloats(layout.byKeyHead(layout.k)),
      v: asFloats(layout.byKeyHead(layout.v)),
      visible: visible && layout.byQueryHead(visible, queries, keys),
      bias: bias && layout.byQueryHead(bias, queries, keys),
      lasts: perHead(lasts, [1, 1, 1]),
      sinks: perHead(sinks, [1, 1]),
    };
    const views = Object.entries(all).filter((entry): entry is [string, View] => !!entry[1]);
    const strides = views.flatMap(([name, view]) => [
      [`${name}Row`, view.strides[leading.length]],
      [`${name}Column`, view.strides[leading.length + 1]],
    ]);
    const {
      scale = 1 / Math.sqrt(depth),
      softcap,
      fill,
      before,
      after,
      pads_queries,
      clears,
    } = attributes;
    const common = {
      walks: { head: { dims: leading, operands: Object.fromEntries(views) } },
      uniforms: {
        ...Object.fromEntries(strides),
        queries,
        keys,
        depth,
        columns,
        start: start ? numbersOf(start)[0] : 0,
        before: Math.min(before, FARTHEST_REACH),
        after: Math.min(after, FARTHEST_REACH),
        scale: float(scale),
        softcap: float(softcap),
        fill: float(fill),
        // A sum over no keys is zero.
        clearsBlind: Number(clears !== "none" || keys === 0),
      },
    };
    const scoring = {
      code: declareReach(!!lasts, pads_queries) + declareScore(softcap > 0, !!visible, !!bias),
      reads: {
        q: all.q,
        k: all.k,
        v: all.v,
        visible: all.visible,
        bias: all.bias,
        lasts: all.lasts,
      },
    };
    const ending = {
      code: declareEnds(!!sinks, clears === "all"),
      reads: { sinks: all.sinks },
      writes: { result: all.result },
    };
    const sizes: AttentionSizes = {
      heads: sizeOf(leading),
      queries,
      keys,
      depth,
      columns,
      declaredColumns: node.inputs[2]?.dims?.at(-1),
    };
    const pieces = { common, scoring, ending };
    plan.either(
      queries <= FEW_QUERIES,
      () => attendFew(plan, sizes, pieces),
      () => attendMany(plan, sizes, pieces),
    );
    return [result];
  },
});
