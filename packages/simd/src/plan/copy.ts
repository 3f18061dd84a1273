import {
  broadcast,
  channelsLast,
  isDense,
  type Order,
  orderOf,
  transpose,
  tryReshape,
} from "@sardonyx/core/internal";
import { allAxes, type Dims, fromBytes, sizeOf } from "@sardonyx/core/plugin";
import type { PlanBuilder } from "./builder.ts";
import { blockNest, forEachPart } from "./nest.ts";
import { hasConsecutiveRows, type View, widthOf } from "./view.ts";
import { divideWork, ELEMENT_COST } from "./work.ts";

/**
 * Writes follow memory. The axis that reads follow comes next, so that a transposition can move
 * square blocks.
 */
function copyOrder(to: View, from: View): Order {
  const order = orderOf(to).filter((axis) => to.dims[axis] !== 1);
  const written = order.at(-1) as number;
  const read = order.findLast((axis) => from.strides[axis] === 1);
  if (read === undefined || read === written) return order;
  return [...order.filter((axis) => axis !== read && axis !== written), read, written];
}

/** The side of the largest square that a transposition moves. */
const SQUARE = 16;

export function copyInto(plan: PlanBuilder, to: View, from: View): void {
  forEachPart(blockNest(to.dims, [to, from], copyOrder(to, from)), (nest, size) => {
    const run = nest.dims.at(-1) as number;
    // Whole blocks of rows, where rows are short enough for that.
    const work = divideWork(
      size,
      ELEMENT_COST,
      nest.dims.length > 1 && run < 2 ** 18 ? run * SQUARE : 1,
    );
    plan.emit("copy", { nest, span: work.span, width: widthOf(to.type) }, work);
  });
}

/** Fills a view with a scalar, or with a tensor that broadcasts to it. */
export function fill(plan: PlanBuilder, view: View, filler: View): void {
  copyInto(plan, view, broadcast(filler, view.dims));
}

export function zeroFill(plan: PlanBuilder, view: View): void {
  fill(plan, view, plan.table(fromBytes(view.type, new Uint8Array(widthOf(view.type)), [])));
}

export function copied(plan: PlanBuilder, view: View, order?: Order): View {
  const copy = plan.temporary(view.type, view.dims, order);
  copyInto(plan, copy, view);
  return copy;
}

/**
 * The view itself if it is dense in this order, which is row-major by default, or else a copy that
 * is.
 */
export function dense(plan: PlanBuilder, view: View, order?: Order): View {
  if (isDense(view, order)) return view;
  return plan.remember(view, `dense ${order ?? allAxes(view.dims.length)}`, () =>
    copied(plan, view, order),
  );
}

/** The view itself if its last axis is consecutive, or else a copy in which it is. */
export function withRows(plan: PlanBuilder, view: View): View {
  return hasConsecutiveRows(view) ? view : dense(plan, view);
}

export function reshaped(plan: PlanBuilder, view: View, dims: Dims): View {
  return tryReshape(view, dims) ?? (tryReshape(dense(plan, view), dims) as View);
}

/** An image as a `[pixels, channels]` matrix with consecutive channels, if it lies that way. */
export function tryPixels(image: View): View | undefined {
  const { dims } = image;
  const matrix = tryReshape(transpose(image, channelsLast(dims.length)), [
    dims[0] * sizeOf(dims, 2),
    dims[1],
  ]);
  return matrix && hasConsecutiveRows(matrix) ? matrix : undefined;
}

/** An image as a `[pixels, channels]` matrix with consecutive channels, copied if need be. */
export function pixelsOf(plan: PlanBuilder, image: View): View {
  return (
    tryPixels(image) ?? (tryPixels(dense(plan, image, channelsLast(image.dims.length))) as View)
  );
}
