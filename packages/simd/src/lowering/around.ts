import { type Order, orderOf } from "@sardonyx/core/internal";
import { sizeOf } from "@sardonyx/core/plugin";
import type { PlanBuilder } from "../plan/builder.ts";
import { dense } from "../plan/copy.ts";
import type { View } from "../plan/view.ts";

/**
 * A dense tensor whose chosen axes lie together in memory, so that it can be read as
 * `[outer, size, inner]`.
 */
export interface Arranged {
  readonly input: View;
  readonly around: { readonly outer: number; readonly size: number; readonly inner: number };
  /** The other axes, as they lie in memory before and after the chosen ones. */
  readonly before: Order;
  readonly after: Order;
  readonly order: Order;
}

/**
 * Where the chosen axes go. "in columns" is where they lie, unless that gives many short pieces:
 * then it is outermost.
 */
type Place = "where they lie" | "innermost" | "outermost" | "in columns";

/**
 * A piece of fewer elements costs more to start than to compute, and so many of them are worth a
 * transposition.
 */
export const SHORT_LINE = 16;
const MANY_LINES = 64;

/** Keeps the view's own layout where that serves. */
export function arrangeAround(
  plan: PlanBuilder,
  view: View,
  axes: readonly number[],
  place: Place = "where they lie",
): Arranged {
  const present = orderOf(view);
  const isChosen = (axis: number) => axes.includes(axis);
  const sizeOfAxes = (some: Order) => sizeOf(some.map((axis) => view.dims[axis]));
  const lastChosen = present.findLastIndex((axis) => isChosen(axis) && view.dims[axis] !== 1);
  let split =
    place === "innermost"
      ? present.length
      : lastChosen >= 0
        ? lastChosen
        : present.findIndex(isChosen) + 1;
  if (place === "outermost") split = 0;
  const others = (some: Order) => some.filter((axis) => !isChosen(axis));
  const size = sizeOfAxes(axes);
  if (
    place === "in columns" &&
    size > 1 &&
    sizeOfAxes(others(present.slice(0, split))) >= MANY_LINES
  ) {
    if (size * sizeOfAxes(others(present.slice(split))) < SHORT_LINE) split = 0;
  }
  const [before, after] = [others(present.slice(0, split)), others(present.slice(split))];
  const order = [...before, ...present.filter(isChosen), ...after];
  const around = { outer: sizeOfAxes(before), size, inner: sizeOfAxes(after) };
  return { input: dense(plan, view, order), around, before, after, order };
}
