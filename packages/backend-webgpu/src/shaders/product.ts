// Every matrix product and convolution is a stack of `[rows, depth]` by `[depth, columns]`
// products. A kernel says how to read its factors, be they patches of an image or packed levels,
// and one of two shaders multiplies them.

import type { DataType } from "@sardonyx/core";
import { type Dims, sizeOf } from "@sardonyx/core/plugin";
import type { PlanBuilder } from "../plan/builder.ts";
import type { View } from "../plan/view.ts";
import { wgslType } from "../wgsl/types.ts";
import type { Piece } from "./assemble.ts";
import { type Formula, finishing } from "./formula.ts";
import { multiplyNarrow } from "./narrow-product.ts";
import { multiplyTiled } from "./tiled-product.ts";
import type { Walk } from "./walk.ts";

/** A product with no more rows, or columns, would leave most of a tile empty. */
export const FEW = 4;

/** The snippets may use `start`, the walk's place for their matrices. */
export interface Product extends Pick<Piece, "code" | "reads" | "uniforms" | "check"> {
  readonly batch: Walk;
  readonly rows: number;
  readonly depth: number;
  readonly columns: number;
  /** Whether it has few rows or columns, if that is the same for all shapes. */
  readonly isNarrow?: boolean;
  /** Statements that set the variables of `code`, once `rows` and `columns` are known. */
  readonly open?: string;
  /**
   * The bodies of functions of `k`. They return the factors of the four `rows`, and of the four
   * `columns`.
   */
  readonly left: string;
  readonly right: string;
  /**
   * Given if the factors are bytes, which then come as vec4i. Their zero points may use `row` and
   * `column`.
   */
  readonly bytes?: {
    readonly types: readonly DataType[];
    readonly leftZero: string;
    readonly rightZero: string;
  };
  /**
   * A quicker way for one row: the body of a function that returns the sums over `size` terms from
   * `first` on.
   */
  readonly span?: { readonly size: number; readonly body: string };
  /** The result for a `sum`, a `row` and a `column`. The default is the sum. */
  readonly complete?: string;
}

/** Declares `open`, `left`, `right` and `store`, and for bytes `leftZero` and `rightZero`. */
function factorsOf(product: Product): Piece {
  const { batch, rows, depth, columns, bytes } = product;
  const T = wgslType(bytes ? "int32" : "float32");
  const zeros = /* wgsl */ `
fn leftZero(row: i32) -> i32 { return i32(${bytes?.leftZero}); }
fn rightZero(column: i32) -> i32 { return i32(${bytes?.rightZero}); }`;
  const code = /* wgsl */ `${product.code ?? ""}
var<private> start: batch_Place;
var<private> rows: vec4i;
var<private> columns: vec4i;
fn open(batch: i32, someRows: vec4i, someColumns: vec4i) {
  start = batch_place(batch);
  rows = min(someRows, vec4i(u.rows - 1));
  columns = min(someColumns, vec4i(u.columns - 1));
  ${product.open ?? ""}
}
fn left(k: i32) -> vec4<${T}> { ${product.left} }
fn right(k: i32) -> vec4<${T}> { ${product.right} }
fn store(batch: i32, row: i32, column: i32, sum: ${T}) {
  finish((batch * u.rows + row) * u.columns + column, ${product.complete ?? "sum"});
}${bytes ? zeros : ""}`;
  const { reads, check } = product;
  return {
    code,
    reads,
    check,
    walks: { batch },
    uniforms: { rows, depth, columns, ...product.uniforms },
  };
}

/** The result has `dims`, in which the elements come in the order of `[batch, rows, columns]`. */
export function multiply(plan: PlanBuilder, product: Product, dims: Dims, epilogue: Formula): View {
  const result = plan.allocate(epilogue.type, dims);
  const pieces = [
    factorsOf(product),
    finishing(epilogue, result, product.bytes ? "int32" : "float32"),
  ];
  const batches = sizeOf(product.batch.dims);
  const narrow = () => multiplyNarrow(plan, product, batches, pieces);
  const tiled = () => multiplyTiled(plan, product, batches, pieces);
  if (product.isNarrow === undefined) {
    plan.either(Math.min(product.rows, product.columns) <= FEW, narrow, tiled);
  } else (product.isNarrow ? narrow : tiled)();
  return result;
}
