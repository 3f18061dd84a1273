import { type Order, orderOf } from "@sardonyx/core/internal";
import { sizeOf } from "@sardonyx/core/plugin";
import type { PlanBuilder } from "../plan/builder.ts";
import { dense } from "../plan/copy.ts";
import type { View } from "../plan/view.ts";

/** A dense tensor whose chosen axes lie together in memory, so that it can be read as `[outer, size, inner]`. */
export interface Arranged {
  readonly input: View;
  readonly around: { readonly outer: number; readonly size: number; readonly inner: number };
  /** The other axes, as they lie in memory before and after the chosen ones. */
  readonly before: Order;
  readonly after: Order;
  readonly order: Order;
}

/** Keeps the view's own layout where that serves. With `areInnermost`, no other axis may come after the chosen ones. */
export function arrangeAround(plan: PlanBuilder, view: View, axes: readonly number[], areInnermost = false): Arranged {
  const present = orderOf(view);
  const isChosen = (axis: number) => axes.includes(axis);
  const sizeOfAxes = (some: Order) => sizeOf(some.map((axis) => view.dims[axis]));
  const lastChosen = present.findLastIndex((axis) => isChosen(axis) && view.dims[axis] !== 1);
  const split = areInnermost ? present.length : lastChosen >= 0 ? lastChosen : present.findIndex(isChosen) + 1;
  const before = present.slice(0, split).filter((axis) => !isChosen(axis));
  const after = present.slice(split).filter((axis) => !isChosen(axis));
  const order = [...before, ...present.filter(isChosen), ...after];
  const around = { outer: sizeOfAxes(before), size: sizeOfAxes(axes), inner: sizeOfAxes(after) };
  return { input: dense(plan, view, order), around, before, after, order };
}
