// Single elements that are read or written by their index along one axis.

import type { DataType } from "@sardonyx/core";
import {
  broadcast,
  MaxUnpool,
  narrow,
  OneHot,
  type Order,
  restride,
} from "@sardonyx/core/internal";
import { GatherElements, ScatterElements } from "@sardonyx/core/operators";
import {
  allAxes,
  isFloat,
  type Node,
  resolveAxis,
  sizeOf,
  type Value,
} from "@sardonyx/core/plugin";
import { codeOf, type EnumOf } from "../commands/constants.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { copyInto, fill, reshaped, zeroFill } from "../plan/copy.ts";
import { forEachPart, mergedNest } from "../plan/nest.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import { type View, widthOf } from "../plan/view.ts";
import { divideSerially, divideWork, ELEMENT_COST } from "../plan/work.ts";
import { castView } from "./combine.ts";
import { FLOAT32, INTEGERS, type Lowering, lowering, MOVABLE } from "./define.ts";
import { compute, typeCode } from "./steps.ts";

const REDUCTIONS: Readonly<Record<string, EnumOf<"Reduction">>> = {
  add: "sum",
  mul: "product",
  max: "max",
  min: "min",
};
const REDUCIBLE: readonly string[] = ["float32", "float64", "int64", "int32"];
export const INDEX_COST = 8 * ELEMENT_COST;

/** `reduction` is undefined for a gather. */
export function scatterMode(type: DataType, reduction: string | undefined) {
  const op = REDUCTIONS[reduction as string];
  return {
    scatters: !!reduction,
    reduces: !!op,
    reduction: codeOf("Reduction", op),
    type: typeCode(type),
  };
}

export function reductionLimitation({ inputs: [x], attributes }: Node): string | false {
  return (
    attributes.reduction !== "none" &&
    !REDUCIBLE.includes(`${x?.type}`) &&
    `reductions only for ${REDUCIBLE.join(", ")}`
  );
}

export function copyOfData(plan: SegmentPlanner, x: Value, y: Value): View {
  const output = plan.allocate(y);
  copyInto(plan, output, plan.viewOf(x));
  return output;
}

interface Mode {
  /** Left out, it gathers. A scatter keeps its order, since two updates may go to one place. */
  readonly reduction?: string;
  readonly refuses_negatives?: boolean;
  readonly skips_outside?: boolean;
}

/** `indices` and `elements` have the same dims. */
export function moveElements(
  plan: PlanBuilder,
  [data, indices, elements]: readonly View[],
  axis: number,
  { reduction, refuses_negatives = false, skips_outside = false }: Mode,
  order: Order = allAxes(indices.dims.length),
): void {
  const otherAxes = restride(data, { ...data, strides: data.strides.with(axis, 0) });
  const mode = {
    ...{ size: data.dims[axis], stride: data.strides[axis], refuses_negatives, skips_outside },
    ...{ width: widthOf(data.type), index_width: widthOf(indices.type) },
    ...scatterMode(data.type, reduction),
  };
  forEachPart(mergedNest(indices.dims, [otherAxes, indices, elements], order), (nest, size) => {
    const work = (reduction ? divideSerially : divideWork)(size, INDEX_COST);
    plan.emit("elements", { nest, mode, span: work.span }, work);
  });
}

const maxUnpool = lowering(MaxUnpool, {
  types: FLOAT32,
  lower(plan, { inputs: [x, given], outputs: [y] }) {
    const output = plan.allocate(y);
    zeroFill(plan, output);
    const updates = plan.viewOf(x);
    const flat = broadcast(
      reshaped(plan, output, [sizeOf(output.dims)]),
      updates.dims.with(-1, sizeOf(output.dims)),
    );
    const operands = [
      restride(flat, { ...flat, strides: flat.strides.with(-1, 1) }),
      plan.viewOf(given),
      updates,
    ];
    moveElements(plan, operands, flat.dims.length - 1, {
      reduction: "none",
      refuses_negatives: true,
    });
  },
});

const oneHot = lowering(OneHot, {
  types: MOVABLE,
  typedInput: 2,
  limitation: ({ inputs: [{ type }] }) =>
    !(type === "float32" || INTEGERS.includes(type as DataType)) && `no ${type} indices`,
  lower(plan, { inputs: [x, , values], outputs: [y], attributes }) {
    const output = plan.allocate(y);
    const axis = resolveAxis(attributes.axis, output.dims.length);
    const [off, on] = [0, 1].map((index) =>
      reshaped(plan, narrow(reshaped(plan, plan.viewOf(values), [2]), 0, index, 1), []),
    );
    fill(plan, output, off);
    const given = plan.viewOf(x);
    // A NaN is in no place, though it would be cast to 0.
    const known = isFloat(given.type)
      ? compute(plan, given, [{ unary: "saturate", alpha: -(2 ** 32), beta: 2 ** 32 }])
      : given;
    const indices = reshaped(plan, castView(plan, known, "int64"), output.dims.with(axis, 1));
    moveElements(plan, [output, indices, broadcast(on, indices.dims)], axis, {
      reduction: "none",
      skips_outside: true,
    });
  },
});

export const indexedElements: readonly Lowering[] = [
  maxUnpool,
  oneHot,
  lowering(GatherElements, {
    types: MOVABLE,
    lower(plan, { inputs: [x, indices], outputs: [y], attributes }) {
      const axis = resolveAxis(attributes.axis, plan.dimsOf(x).length);
      moveElements(plan, [plan.viewOf(x), plan.viewOf(indices), plan.allocate(y)], axis, {});
    },
  }),
  lowering(ScatterElements, {
    types: MOVABLE,
    limitation: reductionLimitation,
    lower(plan, { inputs: [x, indices, updates], outputs: [y], attributes: { axis, reduction } }) {
      const operands = [copyOfData(plan, x, y), plan.viewOf(indices), plan.viewOf(updates)];
      moveElements(plan, operands, resolveAxis(axis, plan.dimsOf(x).length), { reduction });
    },
  }),
];
