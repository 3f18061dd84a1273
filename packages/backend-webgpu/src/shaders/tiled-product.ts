// A workgroup of 8 by 8 threads computes a tile of 32 rows and 64 columns. It stages 16 steps of
// the depth in workgroup memory, and each thread keeps 4 by 8 sums in registers, so three reads
// feed 32 multiplications. A thread's rows and columns are 8 apart, so that neighbouring threads
// read and write neighbouring elements.

import type { Traits } from "../gpu/context.ts";
import { roundUp } from "../gpu/flags.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { repeat } from "../wgsl/types.ts";
import type { Piece } from "./assemble.ts";
import type { Product } from "./product.ts";

const TILE_ROWS = 32;
const TILE_COLUMNS = 64;
const STEPS = 16;
/** A step of bytes is four terms, packed in a word. */
const BYTES_PER_STEP = 4;

const FLOATS = /* wgsl */ `
alias Staged = vec4f;
alias Sums = vec4f;
fn stageLeft(step: i32) -> vec4f { if (step < u.depth) { return left(step); } return vec4f(); }
fn stageRight(step: i32) -> vec4f { if (step < u.depth) { return right(step); } return vec4f(); }
fn times(a: f32, b: vec4f) -> vec4f { return a * b; }`;

const PLAIN_DOT = /* wgsl */ `
fn bytesOf(word: u32) -> vec4i { return (vec4i(i32(word)) << vec4u(24, 16, 8, 0)) >> vec4u(24); }
fn dotOfBytes(a: u32, b: u32) -> i32 { return dot(bytesOf(a), bytesOf(b)); }`;
const PACKED_DOT = "fn dotOfBytes(a: u32, b: u32) -> i32 { return dot4I8Packed(a, b); }";

/**
 * Unsigned bytes are shifted to signed ones, and so are their zero points. A thread also sums the
 * bytes that it stages.
 */
function declareBytes({ hasPackedDots }: Traits, { types }: NonNullable<Product["bytes"]>): string {
  const stage = (side: string, name: string, index: number) => /* wgsl */ `
const ${side}Shift = ${types[index] === "uint8" ? 128 : 0};
var<private> ${side}Total: vec4i;
fn ${name}(step: i32) -> vec4u {
  var words = vec4u();
  for (var byte = 0; byte < 4; byte++) {
    if (4 * step + byte >= u.depth) { break; }
    let levels = ${side}(4 * step + byte) - ${side}Shift;
    ${side}Total += levels;
    words = insertBits(words, vec4u(levels), 8u * u32(byte), 8u);
  }
  return words;
}`;
  return /* wgsl */ `
alias Staged = vec4u;
alias Sums = vec4i;
${hasPackedDots ? PACKED_DOT : PLAIN_DOT}
${stage("left", "stageLeft", 0)}
${stage("right", "stageRight", 1)}
fn times(a: u32, b: vec4u) -> vec4i {
  return vec4i(dotOfBytes(a, b.x), dotOfBytes(a, b.y), dotOfBytes(a, b.z), dotOfBytes(a, b.w));
}`;
}

/**
 * The sum of (a - za)(b - zb) follows from that of ab, and from the totals of the row and of the
 * column.
 */
const TOTALS = /* wgsl */ `
  lefts[thread] = vec4u(leftTotal);
  rights[thread] = vec4u(rightTotal);
  workgroupBarrier();
  var rowTotals = vec4i();
  var columnTotals: array<vec4i, 2>;
  for (var other = 0; other < 8; other++) {
    rowTotals += vec4i(lefts[other * 8 + y]);
    columnTotals[other % 2] += vec4i(rights[other * 8 + x]);
  }`;
const CENTRING = /* wgsl */ `
    let rowZero = leftZero(row) - leftShift;
    let columnZero = rightZero(column) - rightShift;
    sum += rowZero * (u.depth * columnZero - columnTotals[half][entry % 4]);
    sum -= columnZero * rowTotals[entry / 8];`;

function tileCode(hasBytes: boolean): string {
  const addProducts = (index: number) => `sums${index} += times(a[${index >> 1}], b${index % 2});`;
  return /* wgsl */ `
var<workgroup> lefts: array<Staged, ${(STEPS * TILE_ROWS) / 4}>;
var<workgroup> rights: array<Staged, ${(STEPS * TILE_COLUMNS) / 4}>;

fn run(group: i32, thread: i32) {
  let firstColumn = group % u.columnTiles * ${TILE_COLUMNS};
  let firstRow = group / u.columnTiles % u.rowTiles * ${TILE_ROWS};
  let batch = group / u.columnTiles / u.rowTiles;
  let x = thread % 8;
  let y = thread / 8;
  open(batch, firstRow + x + vec4i(0, 8, 16, 24), firstColumn + thread % 16 + vec4i(0, 16, 32, 48));
  ${repeat(8, (index) => `var sums${index} = Sums();`)}
  for (var first = 0; first < u.steps; first += ${STEPS}) {
    for (var i = 0; i < 2; i++) { lefts[(2 * y + i) * 8 + x] = stageLeft(first + 2 * y + i); }
    for (var i = 0; i < 4; i++) {
      let step = thread / 16 * 4 + i;
      rights[step * 16 + thread % 16] = stageRight(first + step);
    }
    workgroupBarrier();
    for (var step = 0; step < ${STEPS}; step++) {
      let a = lefts[step * 8 + y];
      let b0 = rights[step * 16 + x];
      let b1 = rights[step * 16 + x + 8];
      ${repeat(8, addProducts)}
    }
    workgroupBarrier();
  }${hasBytes ? TOTALS : ""}

  // Only this copy is indexed by a variable, so the sums themselves stay in registers.
  var sums = array(${repeat(8, (index) => `sums${index},`)});
  for (var entry = 0; entry < 32; entry++) {
    let half = entry / 4 % 2;
    let row = firstRow + y + entry / 8 * 8;
    let column = firstColumn + x + half * 8 + entry % 4 * 16;
    if (row >= u.rows || column >= u.columns) { continue; }
    var sum = sums[entry / 4][entry % 4];${hasBytes ? CENTRING : ""}
    store(batch, row, column, sum);
  }
}`;
}

const CODE = { floats: /* @__PURE__ */ tileCode(false), bytes: /* @__PURE__ */ tileCode(true) };

export function multiplyTiled(
  plan: PlanBuilder,
  product: Product,
  batches: number,
  pieces: readonly Piece[],
): void {
  const { rows, depth, columns, bytes } = product;
  const rowTiles = Math.ceil(rows / TILE_ROWS);
  const columnTiles = Math.ceil(columns / TILE_COLUMNS);
  const steps = bytes ? Math.ceil(depth / BYTES_PER_STEP) : depth;
  const groups = batches * rowTiles * columnTiles;
  const cost = groups * TILE_ROWS * TILE_COLUMNS * roundUp(depth + 1, STEPS);
  const code = bytes ? declareBytes(plan.traits, bytes) + CODE.bytes : FLOATS + CODE.floats;
  const own = { code, uniforms: { rowTiles, columnTiles, steps } };
  plan.dispatch({ threads: 64, groups, cost, turns: 2 * depth }, ...pieces, own);
}
