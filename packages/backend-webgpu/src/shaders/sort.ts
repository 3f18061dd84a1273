// A stable merge sort of lanes, which keeps only the first `count` of each. In a pass, every
// element finds its place by a binary search in each of the other runs that it is merged with, so
// no thread waits for another.

import { laneStarts } from "@sardonyx/core/internal";
import { sizeOf } from "@sardonyx/core/plugin";
import type { PlanBuilder } from "../plan/builder.ts";
import type { View } from "../plan/view.ts";
import { call, wgslType } from "../wgsl/types.ts";
import { forEachIndex } from "./map.ts";

/** How many runs a pass merges. */
const FAN_IN = 16;

/**
 * In a lane's row of `previous`, each run of `u.run` elements has `u.kept` places. The first pass
 * starts from runs of one.
 */
const MERGE = /* wgsl */ `let lane = index / (u.runs * u.kept);
  let own = index / u.kept % u.runs;
  var rank = index % u.kept;
  if (rank >= lengthOfRun(own)) { return; }
  let start = lane_place(lane).x;
  let position = positionAt(lane, own, rank);
  let element = x_at(start + position * u.stride);
  let merged = own / ${FAN_IN};
  let lastRun = min((merged + 1) * ${FAN_IN}, u.runs) - 1;
  for (var other = merged * ${FAN_IN}; other <= lastRun && rank < u.nextKept; other++) {
    var low = 0;
    var high = select(lengthOfRun(other), 0, other == own);
    while (low < high) {
      let middle = (low + high) / 2;
      let rival = x_at(start + positionAt(lane, other, middle) * u.stride);
      let isBefore = select(precedes(rival, element), !precedes(element, rival), other < own);
      if (isBefore) { low = middle + 1; } else { high = middle; }
    }
    rank += low;
  }
  if (rank < u.nextKept) { next_put((lane * u.nextRuns + merged) * u.nextKept + rank, position); }`;

/**
 * For each lane along the last axis, the int32 positions of its first `count` elements. NaN is the
 * largest.
 */
export function sortLanes(plan: PlanBuilder, x: View, count: number, isDescending: boolean): View {
  const last = x.dims.length - 1;
  const length = x.dims[last];
  const outer = x.dims.slice(0, last);
  const [smaller, larger] = isDescending ? ["b", "a"] : ["a", "b"];
  const T = wgslType(x.type);
  const code = /* wgsl */ `
fn precedes(a: ${T}, b: ${T}) -> bool {
  return ${call("less", x.type, smaller, larger)}
    || (${call("isNan", x.type, larger)} && !${call("isNan", x.type, smaller)});
}
fn lengthOfRun(number: i32) -> i32 { return min(u.kept, u.length - number * u.run); }
fn positionAt(lane: i32, number: i32, rank: i32) -> i32 {
  if (u.run == 1) { return number; }
  return previous_at((lane * u.runs + number) * u.kept + rank);
}`;
  const walks = { lane: { dims: outer, operands: { x: laneStarts(x, last, outer) } } };

  let previous = plan.allocate("int32", [0]);
  for (let run = 1; run === 1 || run < length; run *= FAN_IN) {
    const [runs, nextRuns] = [run, run * FAN_IN].map((size) => Math.ceil(length / size));
    const [kept, nextKept] = [run, run * FAN_IN].map((size) => Math.min(size, count));
    const next = plan.allocate("int32", [...outer, nextRuns * nextKept]);
    const uniforms = { length, stride: x.strides[last], run, runs, kept, nextRuns, nextKept };
    const turns = Math.min(FAN_IN, runs) * (Math.ceil(Math.log2(kept + 1)) + 1);
    const piece = { code, walks, uniforms, reads: { x, previous }, writes: { next } };
    forEachIndex(plan, { count: sizeOf(outer) * runs * kept, turns }, MERGE, piece);
    previous = next;
  }
  return previous;
}
