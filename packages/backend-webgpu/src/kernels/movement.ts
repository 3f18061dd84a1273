import type { DataType } from "@sardonyx/core";
import { BitCast, COMPUTABLE, counterAlong, MOVABLE, narrow } from "@sardonyx/core/internal";
import { Concat, Range } from "@sardonyx/core/operators";
import { narrowView, resolveAxis } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import { asBits, bitsOf, type View } from "../plan/view.ts";
import { partsOf } from "../shaders/bindings.ts";
import { copied, copyInto } from "../shaders/copy.ts";
import { map, mapInto } from "../shaders/map.ts";
import { scalar } from "../shaders/uniforms.ts";
import { converted } from "../wgsl/cast.ts";
import { call, repeat, wrapped } from "../wgsl/types.ts";

/** One dispatch joins this many parts, which WebGPU's default limits allow. */
const MOST_PARTS = 7;

/** `result` has just the room for them. */
function joinFew(plan: PlanBuilder, result: View, parts: readonly View[], axis: number): void {
  const { dims } = result;
  const starts = [0];
  for (const part of parts) starts.push(starts[starts.length - 1] + part.dims[axis]);
  const byPart = <T>(prefix: string, make: (part: View, index: number) => T) => {
    return Object.fromEntries(parts.map((part, index) => [prefix + index, make(part, index)]));
  };
  const read = (index: number) => `return part${index}_at(address${index});`;
  const earlier = repeat(
    parts.length - 1,
    (index) => `if (position < u.end${index}) { ${read(index)} }`,
  );
  mapInto(plan, result, {
    type: bitsOf(result.type),
    operands: {
      position: counterAlong(dims, axis),
      ...byPart("address", (part, index) => narrowView(part, axis, -starts[index], dims[axis])),
    },
    reads: byPart("part", asBits),
    uniforms: byPart("end", (_, index) => starts[index + 1]),
    body: `${earlier}\n${read(parts.length - 1)}`,
  });
}

function join(plan: PlanBuilder, result: View, parts: readonly View[], axis: number): View {
  const span = parts.some(({ storage }) => partsOf(storage) > 1) ? 1 : MOST_PARTS;
  for (let first = 0, start = 0; first < parts.length; first += span) {
    const few = parts.slice(first, first + span);
    const size = few.reduce((sum, part) => sum + part.dims[axis], 0);
    joinFew(plan, narrow(result, axis, start, size), few, axis);
    start += size;
  }
  return result;
}

export const movementKernels = [
  kernel(Concat, {
    types: MOVABLE,
    emit(plan, parts, { node, attributes, shapes: [dims] }) {
      const axis = resolveAxis(attributes.axis, dims.length);
      const [past, fresh] = parts;
      const anew = () => join(plan, plan.allocate(past.type, dims), parts, axis);
      if (parts.length !== 2 || !node.outputs[0].isOutput) return [anew()];
      const cache = plan.grownInPlace(node.outputs[0], past);
      const inPlace = () => {
        const whole = cache ?? past;
        copyInto(plan, narrow(whole, axis, past.dims[axis], fresh.dims[axis]), fresh);
        return whole;
      };
      return [plan.either(!!cache, inPlace, anew)];
    },
  }),

  kernel(BitCast, {
    types: MOVABLE,
    emit: (plan, [x], { attributes: { to } }) => [copied(plan, x, to)],
  }),

  kernel(Range, {
    types: COMPUTABLE,
    declines: ({ outputs: [{ type }] }) =>
      COMPUTABLE.has(type as DataType)
        ? undefined
        : `its output is ${type}; webgpu has ${COMPUTABLE.name}`,
    emit(plan, _, { known: [start, , delta], shapes: [dims] }) {
      const { type } = start;
      const offset = call("multiply", type, converted("index", "int32", type), "u.delta");
      const body = `return ${wrapped(type, call("add", type, "u.start", offset))};`;
      const uniforms = { start: scalar(start), delta: scalar(delta) };
      return [
        map(plan, dims, { type, operands: { index: counterAlong(dims, 0) }, uniforms, body }),
      ];
    },
  }),
];
