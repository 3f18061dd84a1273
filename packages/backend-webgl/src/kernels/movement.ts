import type { DataType } from "@sardonyx/core";
import { COMPUTABLE, counterAlong, MOVABLE, orderOf } from "@sardonyx/core/internal";
import { Concat, Range } from "@sardonyx/core/operators";
import { narrowView, resolveAxis, sizeOf } from "@sardonyx/core/plugin";
import { converted } from "../glsl/cast.ts";
import { scalar, wrapped } from "../glsl/types.ts";
import { kernel } from "../kernel.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { asBits, type View } from "../plan/view.ts";
import { map, move } from "../shaders/map.ts";

/** A draw joins this many parts, whatever the GPU's number of texture units. */
const MOST_PARTS = 4;

/**
 * Every part is read at every place, as if it went on beyond its ends, and the one that belongs
 * there is kept.
 */
function joinFew(plan: PlanBuilder, parts: readonly View[], axis: number): View {
  const ends: number[] = [];
  for (const part of parts) ends.push((ends.at(-1) ?? 0) + part.dims[axis]);
  const dims = parts[0].dims.with(axis, ends[ends.length - 1]);
  const operands = parts.map((part, index) => {
    const start = ends[index] - part.dims[axis];
    return [`x${index}`, { ...asBits(part), ...narrowView(part, axis, -start, dims[axis]) }];
  });
  const choices = parts.slice(0, -1).map((_, index) => `position < ends[${index}] ? x${index} : `);
  const largest = parts.reduce((a, b) => (sizeOf(b.dims) > sizeOf(a.dims) ? b : a));
  return move(
    plan,
    dims,
    {
      type: largest.type,
      operands: { position: counterAlong(dims, axis), ...Object.fromEntries(operands) },
      uniforms: { ends: { type: "ivec4", values: [...ends, 0, 0, 0].slice(0, MOST_PARTS) } },
      body: `return ${choices.join("")}x${parts.length - 1};`,
    },
    { order: orderOf(largest) },
  );
}

function join(plan: PlanBuilder, parts: readonly View[], axis: number): View {
  if (parts.length === 1) return parts[0];
  const joined: View[] = [];
  for (let first = 0; first < parts.length; first += MOST_PARTS) {
    const few = parts.slice(first, first + MOST_PARTS);
    joined.push(few.length === 1 ? few[0] : joinFew(plan, few, axis));
  }
  return join(plan, joined, axis);
}

export const movementKernels = [
  kernel(Concat, {
    types: MOVABLE,
    emit: (plan, parts, { attributes, shapes: [dims] }) => [
      join(plan, parts, resolveAxis(attributes.axis, dims.length)),
    ],
  }),

  kernel(Range, {
    types: COMPUTABLE,
    declines: ({ outputs: [{ type }] }) =>
      COMPUTABLE.has(type as DataType)
        ? undefined
        : `its output is ${type}; webgl has ${COMPUTABLE.name}`,
    emit(plan, _, { known: [start, , delta], shapes: [dims] }) {
      const { type } = start;
      const operands = { index: counterAlong(dims, 0) };
      const value = `add(start, multiply(${converted("index", "int32", type)}, delta))`;
      const body = `return ${wrapped(type, value)};`;
      return [
        map(plan, dims, {
          type,
          operands,
          uniforms: { start: scalar(start), delta: scalar(delta) },
          body,
        }),
      ];
    },
  }),
];
