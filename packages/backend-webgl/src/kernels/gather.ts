import { Tensor } from "@sardonyx/core";
import { laneStarts, MOVABLE, transpose } from "@sardonyx/core/internal";
import { Gather, GatherElements, GatherND } from "@sardonyx/core/operators";
import {
  type Dims,
  elementsOf,
  narrowView,
  resolveAxis,
  resolveIndex,
  type Strided,
  sizeOf,
} from "@sardonyx/core/plugin";
import { int } from "../glsl/types.ts";
import { kernel } from "../kernel.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { asBits, type View } from "../plan/view.ts";
import { dense, reshape } from "../shaders/copy.ts";
import { fold, foldView } from "../shaders/fold.ts";
import { move } from "../shaders/map.ts";

/** The entry that the operand `pick` names on an axis of `size`. */
const ENTRY = "(widen(pick).x + (isNegative(pick) ? size : 0))";

/**
 * Fails if an index is out of range. They take turns among axes of these sizes. A shader cannot
 * throw, so unless they are known already their extremes are read back when the run ends.
 */
function checkIndices(
  plan: PlanBuilder,
  indices: View,
  known: Tensor | undefined,
  sizes: Dims,
): void {
  const check = (tensor: Tensor) => {
    const values = elementsOf<number | bigint>(tensor);
    for (let index = 0; index < values.length; index++) {
      resolveIndex(values[index], sizes[index % sizes.length]);
    }
  };
  if (known) check(known);
  else if (sizeOf(indices.dims) > 0) {
    const lanes = transpose(
      reshape(plan, indices, [sizeOf(indices.dims) / sizes.length, sizes.length]),
      [1, 0],
    );
    for (const extreme of ["smaller", "larger"] as const) {
      plan.inspect(dense(plan, foldView(plan, lanes, extreme)), check);
    }
  }
}

function pickAlong(plan: PlanBuilder, data: View, axis: number, start: Strided, pick: View): View {
  return move(plan, start.dims, {
    type: data.type,
    operands: { start, pick },
    sources: { data: asBits(data) },
    uniforms: { size: int(data.dims[axis]), stride: int(data.strides[axis]) },
    body: `return data_at(start + ${ENTRY} * stride);`,
  });
}

export const gatherKernels = [
  kernel(Gather, {
    types: MOVABLE,
    emit(plan, [data, indices], { node, attributes, known, shapes: [dims] }) {
      const axis = resolveAxis(attributes.axis, data.dims.length);
      checkIndices(plan, indices, known[1], [data.dims[axis]]);
      if (node.inputs[1]?.constant?.size === 1) {
        const entry = resolveIndex(elementsOf<number | bigint>(known[1])[0], data.dims[axis]);
        return [reshape(plan, { ...data, ...narrowView(data, axis, entry, 1) }, dims)];
      }
      const strides = data.strides.toSpliced(axis, 1, ...indices.dims.map(() => 0));
      const picks = reshape(plan, indices, [...indices.dims, ...data.dims.slice(axis + 1).fill(1)]);
      return [pickAlong(plan, data, axis, { dims, strides, offset: data.offset }, picks)];
    },
  }),

  kernel(GatherElements, {
    types: MOVABLE,
    emit(plan, [data, indices], { attributes, known }) {
      const axis = resolveAxis(attributes.axis, data.dims.length);
      checkIndices(plan, indices, known[1], [data.dims[axis]]);
      return [pickAlong(plan, data, axis, laneStarts(data, axis, indices.dims), indices)];
    },
  }),

  kernel(GatherND, {
    types: MOVABLE,
    emit(plan, [data, indices], { attributes: { batch_dims }, known, shapes: [dims] }) {
      const picked = indices.dims.slice(0, -1);
      const end = batch_dims + indices.dims[picked.length];
      const [sizes, pickedStrides] = [data.dims, data.strides].map((list) =>
        list.slice(batch_dims, end),
      );
      checkIndices(plan, indices, known[1], sizes);
      const [size, stride] = [sizes, pickedStrides].map((list) =>
        plan.table(new Tensor("int32", list)),
      );
      const operands = { pick: indices, size, stride };
      const offsets = fold(plan, indices.dims, "add", {
        type: "int32",
        operands,
        term: `${ENTRY} * stride`,
      });
      const strides = data.strides.toSpliced(
        batch_dims,
        sizes.length,
        ...picked.slice(batch_dims).fill(0),
      );
      const offset = reshape(plan, offsets, [...picked, ...data.dims.slice(end).fill(1)]);
      return [
        move(plan, dims, {
          type: data.type,
          operands: { start: { dims, strides, offset: data.offset }, offset },
          sources: { data: asBits(data) },
          body: "return data_at(start + offset);",
        }),
      ];
    },
  }),
];
