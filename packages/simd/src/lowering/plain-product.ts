// Products that read B where it lies. See `c/plain_product.c`.

import { broadcast, transpose } from "@sardonyx/core/internal";
import { allAxes, matMulGeometry, sizeOf, type Value } from "@sardonyx/core/plugin";
import { reshaped, withRows } from "../plan/copy.ts";
import { blockNest, forEachPart } from "../plan/nest.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";
import { divideWork, ELEMENT_COST } from "../plan/work.ts";
import { typeCode } from "./steps.ts";

/** Packing B costs as much as multiplying it by so many rows. */
const MOST_PLAIN_ROWS = 3;
/** A product of no more multiplications costs less than starting the packed kernel. */
const TINY_PRODUCT = 128;
/** With this depth, a dot product pays for adding up its lanes. */
const LEAST_DOT_DEPTH = 32;

/** For a B that would be packed in every run. */
export function suitsPlainProduct(a: View, b: View): boolean {
  const { rows, depth, columns, b: matrices } = matMulGeometry(a.dims, b.dims);
  const isShared = matrices.slice(0, -2).every((size) => size === 1);
  const sharingRows = isShared ? sizeOf(a.dims, 0, a.dims.length - 1) : rows;
  const isNarrow = columns <= 2 && depth >= LEAST_DOT_DEPTH;
  return (
    isNarrow || sharingRows <= MOST_PLAIN_ROWS || sharingRows * depth * columns <= TINY_PRODUCT
  );
}

export function multiplyPlainly(plan: SegmentPlanner, a: View, b: View, y: Value): void {
  const geometry = matMulGeometry(a.dims, b.dims);
  const { batch, rows, depth, columns } = geometry;
  const matrices = reshaped(plan, b, geometry.b);
  const last = geometry.b.length - 1;
  const liesInColumns = columns <= 2 || matrices.strides[last - 1] === 1;
  const is_by_columns = a.type === "float32" && depth >= LEAST_DOT_DEPTH && liesInColumns;
  const right = withRows(
    plan,
    is_by_columns ? transpose(matrices, [...allAxes(last - 1), last, last - 1]) : matrices,
  );
  const stack = broadcast(right, [...batch, ...right.dims.slice(-2)]);
  const operands = [
    reshaped(plan, plan.allocate(y), [...batch, rows, columns]),
    broadcast(withRows(plan, reshaped(plan, a, geometry.a)), [...batch, rows, depth]),
    { ...stack, strides: stack.strides.with(batch.length, 0) },
  ];
  const fields = {
    depth,
    columns,
    b_stride: right.strides[last - 1],
    is_by_columns,
    type: typeCode(a.type),
  };
  forEachPart(blockNest([...batch, rows], operands, allAxes(batch.length + 1)), (nest, count) => {
    const work = divideWork(count, (depth + 1) * (columns + ELEMENT_COST) * ELEMENT_COST);
    plan.emit("plain_product", { nest, ...fields, span: work.span }, work);
  });
}
