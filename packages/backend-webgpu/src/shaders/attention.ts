// Attention with an online softmax, so that memory does not grow with the square of the tokens.

import { ELEMENT_COST, type PlanBuilder } from "../plan/builder.ts";
import { repeat } from "../wgsl/types.ts";
import { acrossWorkgroup } from "./across.ts";
import type { Piece } from "./assemble.ts";
import { forEachIndex } from "./map.ts";

export interface AttentionSizes {
  readonly heads: number;
  readonly queries: number;
  readonly keys: number;
  /** The size of a key, and that of a value: in this plan, and as far as the model fixes it. */
  readonly depth: number;
  readonly columns: number;
  readonly declaredColumns: number | undefined;
}

interface AttentionPieces {
  /** `head_place`, and the sizes and strides. */
  readonly common: Piece;
  /** `reachOf` and `scoreOf`, and the operands that they and the products read. */
  readonly scoring: Piece;
  /** `sinkOf` and `store`. */
  readonly ending: Piece;
}

/** A largest score starts from here, so that no infinity is ever taken from another. */
const LOWEST = "-0x1.fffffep127f";

/** The queries of a tile, and the keys of a block. */
const TILE = 32;
const STAGED_DEPTH = 16;
/**
 * A thread keeps four queries' sums for an eighth of these columns in registers. Wider values take
 * several tiles.
 */
const MOST_COLUMNS = 128;
const USUAL_COLUMNS = 64;

/**
 * Sets `scores0` to `scores3`: each has four queries for one key. It works as the tiled product
 * does.
 */
const SCORES = /* wgsl */ `
    ${repeat(4, (index) => `var scores${index} = vec4f();`)}
    let keyRows = head.k + min(block + x + vec4i(0, 8, 16, 24), vec4i(reach.y - 1)) * u.kRow;
    for (var first = 0; first < u.depth; first += ${STAGED_DEPTH}) {
      for (var step = 2 * y; step < 2 * y + 2; step++) {
        var someQueries = vec4f();
        var someKeys = vec4f();
        for (var lane = 0; lane < select(0, 4, first + step < u.depth); lane++) {
          someQueries[lane] = q_at(queryRows[lane] + (first + step) * u.qColumn) * u.scale;
          someKeys[lane] = k_at(keyRows[lane] + (first + step) * u.kColumn);
        }
        stagedQueries[step * 8 + x] = someQueries;
        stagedKeys[step * 8 + x] = someKeys;
      }
      workgroupBarrier();
      for (var step = 0; step < ${STAGED_DEPTH}; step++) {
        let a = stagedQueries[step * 8 + y];
        let b = stagedKeys[step * 8 + x];
        ${repeat(4, (index) => `scores${index} += a * b[${index}];`)}
      }
      workgroupBarrier();
    }`;

function maskScores(index: number): string {
  return `scores${index} = masked(head, queries, block + x + ${8 * index}, scores${index});`;
}

function storeWeights(index: number): string {
  return `weights[(x + ${8 * index}) * 8 + y] = exponentials(scores${index} - top);`;
}

function blendValues(index: number): string {
  const column = `min(firstColumn + x + ${8 * index}, u.columns - 1)`;
  return `blend${index} += weight * v_at(row + ${column} * u.vColumn);`;
}

/** A thread has the queries `y`, `y + 8` and so on of its tile in the lanes of each vector. */
function tileCode(vectors: number): string {
  return /* wgsl */ `
var<workgroup> stagedQueries: array<vec4f, ${STAGED_DEPTH * 8}>;
var<workgroup> stagedKeys: array<vec4f, ${STAGED_DEPTH * 8}>;
var<workgroup> weights: array<vec4f, ${TILE * 8}>;
var<workgroup> tops: array<vec4f, 64>;
var<workgroup> tileReach: vec2i;

fn masked(head: head_Place, queries: vec4i, key: i32, products: vec4f) -> vec4f {
  var scores = vec4f(opaque(0xff800000u));
  for (var lane = 0; lane < 4; lane++) {
    let reach = reachOf(head, queries[lane]);
    if (key >= reach.x && key < reach.y) {
      scores[lane] = scoreOf(head, queries[lane], key, products[lane]);
    }
  }
  return scores;
}

fn exponentials(x: vec4f) -> vec4f {
  return vec4f(exponential(x.x), exponential(x.y), exponential(x.z), exponential(x.w));
}

fn run(group: i32, thread: i32) {
  let firstColumn = group % u.columnTiles * ${8 * vectors};
  let firstQuery = group / u.columnTiles % u.queryTiles * ${TILE};
  let head = head_place(group / u.columnTiles / u.queryTiles);
  let x = thread % 8;
  let y = thread / 8;
  let queryRows = head.q + min(firstQuery + x + vec4i(0, 8, 16, 24), vec4i(u.queries - 1)) * u.qRow;
  let queries = min(firstQuery + y + vec4i(0, 8, 16, 24), vec4i(u.queries - 1));
  if (thread == 0) {
    let lastQuery = min(firstQuery + ${TILE}, u.queries) - 1;
    tileReach = vec2i(reachOf(head, firstQuery).x, reachOf(head, lastQuery).y);
  }
  let reach = workgroupUniformLoad(&tileReach);

  var top = vec4f(max(sinkOf(head), ${LOWEST}));
  var sum = vec4f(exponential(sinkOf(head) - top.x));
  ${repeat(vectors, (index) => `var blend${index} = vec4f();`)}
  for (var block = reach.x; block < reach.y; block += ${TILE}) {${SCORES}
    ${repeat(4, maskScores)}
    tops[thread] = max(max(scores0, scores1), max(scores2, scores3));
    workgroupBarrier();
    let earlierTop = top;
    for (var other = 0; other < 8; other++) { top = max(top, tops[y * 8 + other]); }
    ${repeat(4, storeWeights)}
    workgroupBarrier();

    let shrink = exponentials(earlierTop - top);
    sum *= shrink;
    ${repeat(vectors, (index) => `blend${index} *= shrink;`)}
    for (var key = 0; key < min(${TILE}, reach.y - block); key++) {
      let weight = weights[key * 8 + y];
      let row = head.v + (block + key) * u.vRow;
      sum += weight;
      ${repeat(vectors, blendValues)}
    }
  }

  var blends = array(${repeat(vectors, (index) => `blend${index},`)});
  for (var entry = 0; entry < ${4 * vectors}; entry++) {
    let query = firstQuery + y + entry % 4 * 8;
    let column = firstColumn + x + entry / 4 * 8;
    if (query < u.queries && column < u.columns) {
      store(head, query, column, blends[entry / 4][entry % 4], sum[entry % 4]);
    }
  }
}`;
}

/** For a prompt. A workgroup takes a tile of queries through all their keys, a block at a time. */
export function attendMany(
  plan: PlanBuilder,
  sizes: AttentionSizes,
  { common, scoring, ending }: AttentionPieces,
): void {
  const { heads, queries, keys, depth, columns, declaredColumns } = sizes;
  const vectors = Math.ceil(Math.min(declaredColumns || USUAL_COLUMNS, MOST_COLUMNS) / 8);
  const columnTiles = Math.ceil(columns / (8 * vectors));
  const queryTiles = Math.ceil(queries / TILE);
  const groups = heads * queryTiles * columnTiles;
  const cost = groups * TILE * (keys + TILE) * (depth + 8 * vectors + 2 * ELEMENT_COST);
  const work = {
    threads: 64,
    groups,
    cost,
    turns: Math.ceil((keys * (2 * depth + 2 * TILE)) / TILE),
  };
  plan.dispatch(work, common, scoring, ending, {
    code: tileCode(vectors),
    uniforms: { columnTiles, queryTiles },
  });
}

/** The threads of a workgroup, and the keys of its share. */
const SHARE = 128;

/** A share's record is its largest score, the sum of its weights, and its blend of the values. */
function shareCode(maxAcross: string, addAcross: string): string {
  return /* wgsl */ `
var<workgroup> weights: array<f32, ${SHARE}>;

fn run(group: i32, thread: i32) {
  let first = group % u.shares * ${SHARE};
  let query = group / u.shares % u.queries;
  let head = head_place(group / u.shares / u.queries);
  let reach = reachOf(head, query);
  let key = first + thread;
  var score = opaque(0xff800000u);
  if (key >= reach.x && key < reach.y) {
    var product = 0.0;
    for (var k = 0; k < u.depth; k++) {
      let scaledQuery = q_at(head.q + query * u.qRow + k * u.qColumn) * u.scale;
      product += scaledQuery * k_at(head.k + key * u.kRow + k * u.kColumn);
    }
    score = scoreOf(head, query, key, product);
  }
  let top = ${maxAcross}(thread, select(max(score, ${LOWEST}), ${LOWEST}, isNan_f32(score)));
  weights[thread] = exponential(score - top);
  let sum = ${addAcross}(thread, weights[thread]);

  let record = group * (u.columns + 2);
  if (thread == 0) {
    records_put(record, top);
    records_put(record + 1, sum);
  }
  for (var column = thread; column < u.columns; column += ${SHARE}) {
    var blend = 0.0;
    for (var other = max(first, reach.x); other < min(first + ${SHARE}, reach.y); other++) {
      blend += weights[other - first] * v_at(head.v + other * u.vRow + column * u.vColumn);
    }
    records_put(record + 2 + column, blend);
  }
}`;
}

const MERGE = /* wgsl */ `let row = index / u.columns;
  let head = head_place(row / u.queries);
  let size = u.columns + 2;
  var top = max(sinkOf(head), ${LOWEST});
  for (var share = row * u.shares; share < (row + 1) * u.shares; share++) {
    top = max(top, records_at(share * size));
  }
  var sum = exponential(sinkOf(head) - top);
  var blend = 0.0;
  for (var share = row * u.shares; share < (row + 1) * u.shares; share++) {
    let shrink = exponential(records_at(share * size) - top);
    sum += shrink * records_at(share * size + 1);
    blend += shrink * records_at(share * size + 2 + index % u.columns);
  }
  store(head, row % u.queries, index % u.columns, blend, sum);`;

/**
 * For decoding. Each query's keys are shared out among workgroups, and a second dispatch merges
 * their records.
 */
export function attendFew(
  plan: PlanBuilder,
  sizes: AttentionSizes,
  { common, scoring, ending }: AttentionPieces,
): void {
  const { heads, queries, keys, depth, columns } = sizes;
  const shares = Math.ceil(keys / SHARE);
  const groups = heads * queries * shares;
  const records = plan.allocate("float32", [groups, columns + 2]);
  const [largest, total] = (["max", "add"] as const).map((joining) =>
    acrossWorkgroup(plan.traits, SHARE, joining, "float32"),
  );
  const code = largest.code + total.code + shareCode(largest.name, total.name);
  const work = {
    threads: SHARE,
    groups,
    cost: groups * SHARE * (depth + columns) * ELEMENT_COST,
    turns: depth + columns,
  };
  plan.dispatch(work, common, scoring, { code, writes: { records }, uniforms: { shares } });
  const indices = { count: heads * queries * columns, turns: 2 * shares };
  forEachIndex(plan, indices, MERGE, common, ending, { reads: { records }, uniforms: { shares } });
}
