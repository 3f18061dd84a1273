import { broadcast, restride, tryReshape } from "@sardonyx/core/internal";
import { allAxes } from "@sardonyx/core/plugin";
import type { Host } from "../host.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { forEachPart, mergedNest } from "../plan/nest.ts";
import type { View } from "../plan/view.ts";
import { divideWork, ELEMENT_COST, roundUp } from "../plan/work.ts";

/** The columns in a panel of a packed matrix. */
export function panelOf(host: Host): number {
  return 2 * host.lanes;
}

/**
 * Packs a `[...batch, taps, depth, columns]` view of float32 or 8-bit integers into
 * `[...batch, packed size]`.
 */
export function packMatrices(plan: PlanBuilder, source: View): View {
  const batch = source.dims.slice(0, -3);
  const [taps, depth, columns] = source.dims.slice(-3);
  const [tap_stride, depth_stride, column_stride] = source.strides.slice(-3);
  const panel = panelOf(plan.host);
  const isInteger = source.type !== "float32";
  const size = taps * roundUp(depth, isInteger ? 2 : 1) * roundUp(columns, panel);
  const packed = plan.temporary(isInteger ? "int8" : "float32", [...batch, size]);
  const { span, tiles, cost } = divideWork(
    Math.ceil(columns / panel),
    taps * depth * panel * ELEMENT_COST,
  );
  forEachPart(mergedNest(batch, [packed, source], allAxes(batch.length)), (nest, count) => {
    const layout = { nest, taps, depth, columns, tap_stride, depth_stride, column_stride, span };
    const work = { tiles: tiles * count, cost: cost * count };
    if (isInteger) plan.emit("pack_bytes", { layout, is_signed: source.type === "int8" }, work);
    else plan.emit("pack", layout, work);
  });
  return packed;
}

/** Packs a `[...batch, depth, columns]` view, or a vector as one column. */
export function packMatrix(plan: PlanBuilder, source: View): View {
  const matrix =
    source.dims.length === 1 ? (tryReshape(source, [source.dims[0], 1]) as View) : source;
  const { dims, strides, offset } = matrix;
  return packMatrices(
    plan,
    restride(matrix, {
      dims: dims.toSpliced(-2, 0, 1),
      strides: strides.toSpliced(-2, 0, 0),
      offset,
    }),
  );
}

/**
 * Packed matrices as an operand of a loop over `batch` and then the rows of a product, which all
 * share one matrix.
 */
export function sharedByRows(packed: View, batch: readonly number[]): View {
  const { strides } = broadcast(packed, [...batch, packed.dims.at(-1) as number]);
  return restride(packed, { dims: batch, strides: strides.with(-1, 0), offset: packed.offset });
}
