// The weights of a product, packed in the type that they are stored in. An embedding that is tied
// to them is looked up there.

import { type Origin, originOf, transpose } from "@sardonyx/core/internal";
import { allAxes, type Dims, transposeView, type Value } from "@sardonyx/core/plugin";
import type { Host } from "../host.ts";
import type { Cut } from "../memory/packer.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import { type View, widthOf } from "../plan/view.ts";
import { BY_ROWS, type Packing, type Weights } from "../weights.ts";
import type { Blocks } from "./blocks.ts";
import { packMatrix, panelOf } from "./pack.ts";
import { compute } from "./steps.ts";

/** The name of a matrix's packed form. */
export const MATRIX = "matrix";

const packStored: Packing = (plan, source) => {
  if (source.type !== "float16") return packMatrix(plan, source);
  return compute(plan, packMatrix(plan, compute(plan, source, [])), [], "float16");
};

/** A packed matrix is one panel of columns after another, and each panel has all the rows. */
function cutsOf(host: Host, dims: Dims): readonly Cut[] {
  if (dims.length !== 2) return dims.length > 2 ? BY_ROWS : [];
  const panel = panelOf(host);
  return [
    { axis: 1, quantum: panel, rows: 1 },
    { axis: 0, quantum: 1, rows: Math.ceil(dims[1] / panel) },
  ];
}

function lastTwoSwapped(rank: number): number[] {
  return [...allAxes(rank - 2), rank - 1, rank - 2];
}

function transposed({ source, layout }: Origin): Origin {
  return { source, layout: transposeView(layout, lastTwoSwapped(layout.dims.length)) };
}

/** A stack of `[depth, columns]` matrices, or with `isTransposed` of `[columns, depth]` ones. */
export function prepareMatrices(
  weights: Weights,
  value: Value,
  isTransposed = false,
): (plan: SegmentPlanner) => View {
  if (!value.constant) {
    return (plan) => {
      const view = plan.viewOf(value);
      return packMatrix(
        plan,
        isTransposed ? transpose(view, lastTwoSwapped(view.dims.length)) : view,
      );
    };
  }
  const origin = originOf(value.constant);
  const oriented = isTransposed ? transposed(origin) : origin;
  const packed = weights.stored(
    oriented,
    MATRIX,
    packStored,
    cutsOf(weights.host, oriented.layout.dims),
  );
  return () => packed;
}

/** The packed matrix whose columns are the rows of this table, if a product has one. */
export function findTiedMatrix(weights: Weights, { constant }: Value): View | undefined {
  return constant?.type === "float32" && constant.dims.length === 2
    ? weights.find(transposed(originOf(constant)), MATRIX)
    : undefined;
}

/** Packed floats as the kernels for weights in blocks take them. */
export function floatBlocks(words: View, depth: number, columns: number): Blocks {
  return {
    words,
    scales: undefined,
    zero_points: undefined,
    zero_point: 0,
    depth,
    columns,
    bits: 8 * widthOf(words.type),
    block_size: 1,
  };
}
