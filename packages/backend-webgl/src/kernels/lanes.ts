// Statistics of lanes: the elements that differ only on some axes. They keep those axes, with size
// 1.
import { type Combination, transpose } from "@sardonyx/core/internal";
import { allAxes, type Dims, sizeOf } from "@sardonyx/core/plugin";
import { int } from "../glsl/types.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import type { View } from "../plan/view.ts";
import { reshape } from "../shaders/copy.ts";
import { fold, type Terms } from "../shaders/fold.ts";

export class Lanes {
  /** The elements of one lane. */
  readonly length: number;
  readonly #plan: PlanBuilder;
  /** With each lane along the last axis. */
  readonly #x: View;
  readonly #statisticDims: Dims;

  constructor(plan: PlanBuilder, x: View, axes: readonly number[]) {
    const kept = allAxes(x.dims.length).filter((axis) => !axes.includes(axis));
    const sizesOf = (some: readonly number[]) => some.map((axis) => x.dims[axis]);
    this.length = sizeOf(sizesOf(axes));
    this.#plan = plan;
    this.#x = reshape(plan, transpose(x, [...kept, ...axes.toSorted((a, b) => a - b)]), [
      ...sizesOf(kept),
      this.length,
    ]);
    this.#statisticDims = x.dims.map((size, axis) => (axes.includes(axis) ? 1 : size));
  }

  /** Combines a term, which may use the element `x`, and earlier statistics as its operands. */
  fold(
    combination: Combination,
    term = "x",
    { type = this.#x.type, operands = {}, uniforms }: Partial<Statistics> = {},
  ): View {
    const x = this.#x;
    const spread = Object.entries(operands).map(([name, view]) => [
      name,
      reshape(this.#plan, view, x.dims.with(-1, 1)),
    ]);
    const terms = { type, operands: { x, ...Object.fromEntries(spread) }, uniforms, term };
    return reshape(this.#plan, fold(this.#plan, x.dims, combination, terms), this.#statisticDims);
  }

  /** The largest elements, and the sums of the exponentials of the differences from them. */
  exponentials(): { top: View; sum: View } {
    const top = this.fold("larger");
    return { top, sum: this.fold("add", "exponential(x - top)", { operands: { top } }) };
  }

  /** An int32 whose magnitude is the index of an extreme. A NaN beats every number. */
  findExtreme(extreme: "larger" | "smaller", prefersLast: boolean): View {
    const operands = { best: this.fold(extreme) };
    const uniforms = { direction: int(prefersLast ? -1 : 1) };
    const term = "isNan(x) || same(x, best) ? direction * index : laneLength";
    return this.fold("smaller", term, { type: "int32", operands, uniforms });
  }
}

interface Statistics extends Pick<Terms, "type" | "uniforms"> {
  readonly operands: Readonly<Record<string, View>>;
}
