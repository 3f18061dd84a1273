// Copies that change how a value lies. Each is made only if the view does not already lie as it is
// wanted.

import { isDense, restride, tryReshape } from "@sardonyx/core/internal";
import { type Dims, denseView } from "@sardonyx/core/plugin";
import type { PlanBuilder } from "../plan/builder.ts";
import { asBits, bitsOf, type View } from "../plan/view.ts";
import { mapInto, move } from "./map.ts";

/** Row-major, in a storage of its own. Its bits may be taken as another type of the same width. */
export function copied(plan: PlanBuilder, x: View, type = x.type): View {
  return move(plan, x.dims, { type, operands: { x: asBits(x) }, body: "return x;" });
}

/** `x` broadcasts to `result`. */
export function copyInto(plan: PlanBuilder, result: View, x: View): void {
  mapInto(plan, result, { type: bitsOf(x.type), operands: { x: asBits(x) }, body: "return x;" });
}

/** The view itself if there is one, and else a copy of `x`. No shape makes a copy of a constant. */
function unlessCopied(plan: PlanBuilder, x: View, view: View | undefined): View {
  if (view && x.storage.constant) return view;
  return plan.either(
    !!view,
    () => view as View,
    () => copied(plan, x),
  );
}

/** Row-major from the start of its storage. */
export function dense(plan: PlanBuilder, x: View): View {
  return unlessCopied(
    plan,
    x,
    x.offset === 0 && isDense(x) ? restride(x, denseView(x.dims)) : undefined,
  );
}

export function reshape(plan: PlanBuilder, x: View, dims: Dims): View {
  const view = tryReshape(x, dims);
  const result = unlessCopied(plan, x, view);
  return view ?? restride(result, denseView(dims));
}
