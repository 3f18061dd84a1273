// A product with few rows or columns, such as a decoder's for one token or a depthwise
// convolution's. It is bound by memory, so nothing is staged. A team computes four columns of one
// row, and its threads split the depth among them.

import { ELEMENT_COST, type PlanBuilder } from "../plan/builder.ts";
import type { Piece } from "./assemble.ts";
import type { Product } from "./product.ts";

const THREADS = 128;
const LARGEST_TEAM = 32;
/** A thread with fewer terms would spend its time on starting, and on joining the sums. */
const LEAST_TERMS = 16;

function spanOf({ span, bytes }: Product): NonNullable<Product["span"]> {
  const size = 4;
  const term = bytes ? "(left(k).x - rowZero) * (right(k) - columnZeros)" : "left(k).x * right(k)";
  const body = /* wgsl */ `var sum = Sums();
  for (var k = first; k < min(first + ${size}, u.depth); k++) { sum += ${term}; }
  return sum;`;
  return span ?? { size, body };
}

const ZEROS = /* wgsl */ `
  rowZero = leftZero(row);
  columnZeros =
    vec4i(rightZero(columns.x), rightZero(columns.y), rightZero(columns.z), rightZero(columns.w));`;

export function multiplyNarrow(
  plan: PlanBuilder,
  product: Product,
  batches: number,
  pieces: readonly Piece[],
): void {
  const { rows, depth, columns, bytes } = product;
  const span = spanOf(product);
  const team = Math.min(2 ** Math.floor(Math.log2(Math.max(depth / LEAST_TERMS, 1))), LARGEST_TEAM);
  const quads = Math.ceil(columns / 4);
  const tasks = batches * rows * quads;
  const code = /* wgsl */ `
alias Sums = ${bytes ? "vec4i" : "vec4f"};
var<private> rowZero: i32;
var<private> columnZeros: vec4i;
var<workgroup> shares: array<Sums, ${THREADS}>;

fn sumOfSpan(first: i32) -> Sums {
  ${span.body}
}

fn run(group: i32, thread: i32) {
  let teams = ${THREADS} / u.team;
  let member = thread / teams;
  let task = group * teams + thread % teams;
  let firstColumn = task % u.quads * 4;
  let row = task / u.quads % u.rows;
  let batch = task / u.quads / u.rows;
  var sums = Sums();
  if (task < u.tasks) {
    open(batch, vec4i(row), firstColumn + vec4i(0, 1, 2, 3));${bytes ? ZEROS : ""}
    for (var first = member * ${span.size}; first < u.depth; first += u.team * ${span.size}) {
      sums += sumOfSpan(first);
    }
  }
  if (u.team > 1) {
    shares[thread] = sums;
    workgroupBarrier();
  }
  if (member > 0 || task >= u.tasks) { return; }
  for (var other = 1; other < u.team; other++) { sums += shares[thread + other * teams]; }
  for (var lane = 0; lane < min(4, u.columns - firstColumn); lane++) {
    store(batch, row, firstColumn + lane, sums[lane]);
  }
}`;
  const work = {
    threads: THREADS,
    groups: Math.ceil((tasks * team) / THREADS),
    cost: tasks * (depth + 4) * ELEMENT_COST,
    turns: Math.ceil((2 * depth) / team),
  };
  plan.dispatch(work, ...pieces, { code, uniforms: { team, quads, tasks } });
}
