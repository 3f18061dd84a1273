import { DATA_TYPES, type Dims, sizeOf } from "@sardonyx/core/plugin";
import { ELEMENT_COST, type PlanBuilder } from "../plan/builder.ts";
import { bitsOf, type View } from "../plan/view.ts";
import type { Piece } from "./assemble.ts";
import { evaluation, type Formula } from "./formula.ts";

const THREADS = 256;

interface Indices extends Pick<Formula, "turns" | "mostTurns"> {
  readonly count: number;
}

/** Dispatches an invocation for each `index` below `count`, which runs `body`. */
export function forEachIndex(
  plan: PlanBuilder,
  { count, turns = 0, mostTurns = 0 }: Indices,
  body: string,
  ...pieces: Piece[]
): void {
  const groups = Math.ceil(count / THREADS);
  const code = /* wgsl */ `
fn run(group: i32, thread: i32) {
  let index = group * ${THREADS} + thread;
  if (index >= u.indices) { return; }
  ${body}
}`;
  const work = {
    threads: THREADS,
    groups,
    cost: count * (turns + 2) * ELEMENT_COST,
    turns: turns + mostTurns,
  };
  plan.dispatch(work, ...pieces, { code, uniforms: { indices: count } });
}

/** Computes a formula at every place of a view, and leaves the rest of its storage as it is. */
export function mapInto(plan: PlanBuilder, result: View, formula: Formula): void {
  const body = "let place = output_place(index);\n  result_put(place.result, evaluate(place));";
  const writes = { result: { ...result, type: formula.type } };
  forEachIndex(
    plan,
    { ...formula, count: sizeOf(result.dims) },
    body,
    evaluation(formula, result),
    { writes },
  );
}

/** An invocation computes all the elements of a word, which spares it the atomics. */
function mapByWords(plan: PlanBuilder, result: View, formula: Formula): void {
  const { bits } = DATA_TYPES[result.type];
  const perWord = 32 / bits;
  const elements = sizeOf(result.dims);
  const body = /* wgsl */ `var word = 0u;
  for (var field = 0; field < min(${perWord}, u.elements - index * ${perWord}); field++) {
    let element = bitcast<u32>(evaluate(output_place(index * ${perWord} + field)));
    word = insertBits(word, element, u32(field) * ${bits}u, ${bits}u);
  }
  result_put(index, word);`;
  const own: Piece = { writes: { result: { ...result, type: "uint32" } }, uniforms: { elements } };
  const turns = perWord * ((formula.turns ?? 0) + 1);
  forEachIndex(
    plan,
    { ...formula, count: Math.ceil(elements / perWord), turns },
    body,
    evaluation(formula, result),
    own,
  );
}

function fill(plan: PlanBuilder, result: View, formula: Formula): View {
  (DATA_TYPES[result.type].bits < 32 ? mapByWords : mapInto)(plan, result, formula);
  return result;
}

/** Computes a formula at every place of `dims`. */
export function map(plan: PlanBuilder, dims: Dims, formula: Formula): View {
  return fill(plan, plan.allocate(formula.type, dims), formula);
}

/** As `map`, for a formula that only moves elements of its type, and reads them `asBits`. */
export function move(plan: PlanBuilder, dims: Dims, formula: Formula): View {
  return fill(plan, plan.allocate(formula.type, dims), { ...formula, type: bitsOf(formula.type) });
}
