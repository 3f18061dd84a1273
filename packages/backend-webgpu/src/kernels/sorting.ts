// TopK, and the scatters. A scatter sorts its updates by their destinations, and each element of
// the result then looks up its own. So they are applied in their order, and the result does not
// depend on the GPU's.

import {
  COMPUTABLE,
  type Combination,
  laneStarts,
  MOVABLE,
  transpose,
} from "@sardonyx/core/internal";
import { ScatterElements, ScatterND, TopK } from "@sardonyx/core/operators";
import {
  allAxes,
  denseView,
  describeInput,
  type Node,
  resolveAxis,
  resolveIndex,
  sizeOf,
  stridesOf,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { asBits, type View } from "../plan/view.ts";
import { dense, reshape } from "../shaders/copy.ts";
import { map, move } from "../shaders/map.ts";
import { sortLanes } from "../shaders/sort.ts";
import { call } from "../wgsl/types.ts";
import { coordinatesOf, entryOf } from "./gather.ts";

const COMBINATIONS = { add: "add", mul: "multiply", max: "larger", min: "smaller" } as const;

type Reduction = "none" | keyof typeof COMBINATIONS;

/** The number of updates whose destination is below a slice. */
const COUNT_BELOW = /* wgsl */ `
fn countBelow(slice: i32) -> i32 {
  var low = 0;
  var high = u.count;
  while (low < high) {
    let middle = (low + high) / 2;
    if (destinations_at(order_at(middle)) < slice) { low = middle + 1; } else { high = middle; }
  }
  return low;
}`;

/**
 * `destinations` has, for each slice of the updates, the number of the slice of `data` that it goes
 * to.
 */
function scatter(
  plan: PlanBuilder,
  data: View,
  destinations: View,
  updates: View,
  reduction: Reduction,
): View {
  const count = sizeOf(destinations.dims);
  const order = sortLanes(plan, reshape(plan, destinations, [count]), count, false);
  const moves = reduction === "none";
  const [held, given] = [data, dense(plan, updates)].map((view) => (moves ? asBits(view) : view));
  const combination: Combination | undefined = moves ? undefined : COMBINATIONS[reduction];
  const step =
    combination &&
    call(
      data.type === "bool" && reduction === "add" ? "larger" : combination,
      data.type,
      "total",
      "update",
    );
  const body = /* wgsl */ `let slice = index / u.sliceSize;
let end = countBelow(slice + 1);
var total = held;
for (var rank = ${moves ? "max(end - 1, 0)" : "countBelow(slice)"}; rank < end; rank++) {
  if (destinations_at(order_at(rank)) != slice) { break; }
  let update = updates_at(order_at(rank) * u.sliceSize + index % u.sliceSize);
  total = ${step ?? "update"};
}
return total;`;
  return (moves ? move : map)(plan, data.dims, {
    type: data.type,
    operands: { held, index: denseView(data.dims) },
    reads: { destinations, order, updates: given },
    uniforms: { count, sliceSize: sizeOf(updates.dims) / count || 1 },
    code: COUNT_BELOW,
    body,
    turns: 2 * Math.ceil(Math.log2(count + 1)),
    mostTurns: moves ? 0 : count,
  });
}

function declinesReduction(node: Node): string | undefined {
  const canRun =
    node.attributes.reduction === "none" || COMPUTABLE.has(node.outputs[0].type as View["type"]);
  return canRun ? undefined : `${describeInput(node, 0)}; webgpu reduces ${COMPUTABLE.name}`;
}

export const sortingKernels = [
  kernel(TopK, {
    types: COMPUTABLE,
    emit(plan, [x], { attributes, shapes: [dims] }) {
      const last = dims.length - 1;
      const axis = resolveAxis(attributes.axis, dims.length);
      const toLast = [...allAxes(dims.length).toSpliced(axis, 1), axis];
      const sorted = sortLanes(plan, transpose(x, toLast), dims[axis], attributes.largest);
      const position = transpose(sorted, allAxes(last).toSpliced(axis, 0, last));
      const values = move(plan, dims, {
        type: x.type,
        operands: { position, start: laneStarts(x, axis, dims) },
        reads: { x: asBits(x) },
        uniforms: { stride: x.strides[axis] },
        body: "return x_at(start + position * u.stride);",
      });
      return [
        values,
        map(plan, dims, {
          type: "int64",
          operands: { position },
          body: "return widen_i32(position);",
        }),
      ];
    },
  }),

  kernel(ScatterElements, {
    types: MOVABLE,
    declines: declinesReduction,
    emit(plan, [data, pick, updates], { attributes }) {
      const axis = resolveAxis(attributes.axis, data.dims.length);
      const whole = denseView(data.dims);
      const destinations = map(plan, pick.dims, {
        type: "int32",
        operands: { pick, start: laneStarts(whole, axis, pick.dims) },
        uniforms: { size: data.dims[axis], stride: whole.strides[axis] },
        body: `return start + ${entryOf(pick, "pick", "u.size")} * u.stride;`,
        check: resolveIndex,
      });
      return [scatter(plan, data, destinations, updates, attributes.reduction)];
    },
  }),

  kernel(ScatterND, {
    types: MOVABLE,
    declines: declinesReduction,
    emit(plan, [data, indices, updates], { attributes }) {
      const dims = indices.dims.slice(0, -1);
      const sizes = data.dims.slice(0, indices.dims[dims.length]);
      const { statements, ...coordinates } = coordinatesOf(indices, sizes, stridesOf(sizes));
      const destinations = map(plan, dims, {
        ...coordinates,
        type: "int32",
        operands: { row: { dims, strides: indices.strides, offset: indices.offset } },
        reads: { indices },
        body: `${statements}\nreturn offset;`,
      });
      return [scatter(plan, data, destinations, updates, attributes.reduction)];
    },
  }),
];
