import { laneStarts, MOVABLE, narrow } from "@sardonyx/core/internal";
import { Gather, GatherElements, GatherND } from "@sardonyx/core/operators";
import {
  type Dims,
  elementsOf,
  resolveAxis,
  resolveIndex,
  type Strided,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { asBits, type View } from "../plan/view.ts";
import { reshape } from "../shaders/copy.ts";
import type { Formula } from "../shaders/formula.ts";
import { move } from "../shaders/map.ts";
import { call, repeat } from "../wgsl/types.ts";

/**
 * The WGSL for the entry that an element of `indices` names on an axis. Its formula needs
 * `resolveIndex` as its check.
 */
export function entryOf(indices: View, index: string, size: string): string {
  return `checkedIndex(${call("widen", indices.type, index)}, ${size})`;
}

/**
 * The parts of a formula that set `offset`, from the row of `indices` at the counter `row`. That
 * has a coordinate for each of some axes.
 */
export function coordinatesOf(indices: View, sizes: Dims, strides: readonly number[]) {
  const uniforms = sizes.flatMap((size, axis) => [
    [`size${axis}`, size],
    [`stride${axis}`, strides[axis]],
  ]);
  const term = (axis: number) => {
    const entry = entryOf(indices, `indices_at(row + ${axis} * u.gap)`, `u.size${axis}`);
    return `offset += ${entry} * u.stride${axis};`;
  };
  return {
    statements: `var offset = 0;\n${repeat(sizes.length, term)}`,
    uniforms: { gap: indices.strides[indices.dims.length - 1], ...Object.fromEntries(uniforms) },
    check: resolveIndex,
  } satisfies Partial<Formula> & { statements: string };
}

/** `indices` with the axes of size 1 that broadcast it over the result of a gather along `axis`. */
export function spreadIndices({ dims, strides, ...rest }: View, trailing: number): View {
  const ones = new Array<number>(trailing).fill(1);
  return { ...rest, dims: [...dims, ...ones], strides: [...strides, ...ones] };
}

/**
 * For each place of a gather's result, the address in a view of the entry 0 of the gathered axis.
 */
export function sliceStarts(
  { strides, offset }: Strided,
  axis: number,
  indices: View,
  dims: Dims,
): Strided {
  return { dims, strides: strides.toSpliced(axis, 1, ...indices.dims.map(() => 0)), offset };
}

function pickAlong(plan: PlanBuilder, data: View, axis: number, start: Strided, pick: View): View {
  return move(plan, start.dims, {
    type: data.type,
    operands: { start, pick },
    reads: { data: asBits(data) },
    uniforms: { size: data.dims[axis], stride: data.strides[axis] },
    body: `return data_at(start + ${entryOf(pick, "pick", "u.size")} * u.stride);`,
    check: resolveIndex,
  });
}

export const gatherKernels = [
  kernel(Gather, {
    types: MOVABLE,
    emit(plan, [data, indices], { node, attributes, known, shapes: [dims] }) {
      const axis = resolveAxis(attributes.axis, data.dims.length);
      if (node.inputs[1]?.constant?.size === 1) {
        const entry = resolveIndex(elementsOf<number | bigint>(known[1])[0], data.dims[axis]);
        return [reshape(plan, narrow(data, axis, entry, 1), dims)];
      }
      const picks = spreadIndices(indices, data.dims.length - axis - 1);
      return [pickAlong(plan, data, axis, sliceStarts(data, axis, indices, dims), picks)];
    },
  }),

  kernel(GatherElements, {
    types: MOVABLE,
    emit(plan, [data, indices], { attributes }) {
      const axis = resolveAxis(attributes.axis, data.dims.length);
      return [pickAlong(plan, data, axis, laneStarts(data, axis, indices.dims), indices)];
    },
  }),

  kernel(GatherND, {
    types: MOVABLE,
    emit(plan, [data, indices], { attributes: { batch_dims }, shapes: [dims] }) {
      const picked = indices.dims.slice(0, -1);
      const end = batch_dims + indices.dims[picked.length];
      const [sizes, pickedStrides] = [data.dims, data.strides].map((list) =>
        list.slice(batch_dims, end),
      );
      const { statements, ...coordinates } = coordinatesOf(indices, sizes, pickedStrides);
      const strides = data.strides.toSpliced(
        batch_dims,
        sizes.length,
        ...picked.slice(batch_dims).fill(0),
      );
      const rowStrides = dims.map((_, axis) => (axis < picked.length ? indices.strides[axis] : 0));
      const formula = {
        ...coordinates,
        type: data.type,
        operands: {
          start: { dims, strides, offset: data.offset },
          row: { dims, strides: rowStrides, offset: indices.offset },
        },
        reads: { data: asBits(data), indices },
        body: `${statements}\nreturn data_at(start + offset);`,
      };
      return [move(plan, dims, formula)];
    },
  }),
];
