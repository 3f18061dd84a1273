import { FLOAT } from "@sardonyx/core/internal";
import {
  Hardmax,
  LayerNormalization,
  LogSoftmax,
  RMSNormalization,
  Softmax,
} from "@sardonyx/core/operators";
import { allAxes, isUsed, resolveAxis } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import type { View } from "../plan/view.ts";
import { type Formula, finishing } from "../shaders/formula.ts";
import { Lanes } from "../shaders/lanes.ts";
import { float } from "../shaders/uniforms.ts";
import { findExtreme } from "./reduce.ts";

interface Normalisation {
  readonly x: View;
  readonly epilogue: Formula;
  readonly epsilon?: number;
  /** Statements that find the statistics of a lane, and the expression for each element. */
  readonly statistics: string;
  readonly element: string;
}

function normalise(
  plan: PlanBuilder,
  lanes: Lanes,
  { x, epilogue, epsilon = 0, statistics, element }: Normalisation,
) {
  const result = plan.allocate(epilogue.type, x.dims);
  const body = statistics + lanes.each(`finish(flatIndex, ${element});`);
  lanes.dispatch(body, finishing(epilogue, result, "float32"), {
    uniforms: { epsilon: float(epsilon) },
  });
  return [result];
}

function alongAxis(
  operator: typeof Softmax,
  statisticsOf: (lanes: Lanes) => string,
  element: string,
) {
  return kernel(operator, {
    types: FLOAT,
    takesEpilogue: () => true,
    emit(plan, [x], { attributes, epilogue }) {
      const lanes = new Lanes(plan, x, [resolveAxis(attributes.axis, x.dims.length)]);
      return normalise(plan, lanes, { x, epilogue, statistics: statisticsOf(lanes), element });
    },
  });
}

/** A NaN that the maximum misses still reaches the sum. */
function exponentials(lanes: Lanes): string {
  return lanes.fold("top", "max") + lanes.fold("sum", "add", "exponential(x - top)");
}

function axesFrom({ dims }: View, axis: number): number[] {
  return allAxes(dims.length).slice(resolveAxis(axis, dims.length));
}

/** Declares `factor`: one over the root of the mean square of a term. */
function inverseRoot(lanes: Lanes, term: string): string {
  return /* wgsl */ `${lanes.fold("squares", "add", `${term} * ${term}`)}
  let factor = divide_f32(1.0, squareRoot(squares / f32(u.laneLength) + u.epsilon));`;
}

export const normalisationKernels = [
  alongAxis(Softmax, exponentials, "exponential(x - top) / sum"),
  alongAxis(LogSoftmax, exponentials, "settled(x - top) - logarithm(sum)"),
  alongAxis(
    Hardmax,
    (lanes) => findExtreme(lanes, "float32", "larger", false),
    "f32(index == found)",
  ),

  kernel(LayerNormalization, {
    types: FLOAT,
    declines: ({ outputs }) =>
      outputs.slice(1).some(isUsed)
        ? "webgpu gives its statistics only by its expansion"
        : undefined,
    takesEpilogue: () => true,
    emit(plan, [x, scale, bias], { attributes: { axis, epsilon }, epilogue }) {
      const lanes = new Lanes(plan, x, axesFrom(x, axis), { scale, bias });
      const statistics = /* wgsl */ `${lanes.fold("sum", "add")}
  let mean = divide_f32(sum, f32(u.laneLength));${inverseRoot(lanes, "(x - mean)")}`;
      const element = `settled(x - mean) * factor * scale${bias ? " + bias" : ""}`;
      return normalise(plan, lanes, { x, epilogue, epsilon, statistics, element });
    },
  }),

  kernel(RMSNormalization, {
    types: FLOAT,
    takesEpilogue: () => true,
    emit(plan, [x, scale], { attributes: { axis, epsilon }, epilogue }) {
      const lanes = new Lanes(plan, x, axesFrom(x, axis), { scale });
      return normalise(plan, lanes, {
        x,
        epilogue,
        epsilon,
        statistics: inverseRoot(lanes, "x"),
        element: "x * factor * scale",
      });
    },
  }),
];
