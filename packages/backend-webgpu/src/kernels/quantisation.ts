import type { DataType } from "@sardonyx/core";
import { counterAlong, declinesQuantising, FLOAT, QUANTISABLE } from "@sardonyx/core/internal";
import { DequantizeLinear, DynamicQuantizeLinear, QuantizeLinear } from "@sardonyx/core/operators";
import {
  allAxes,
  DATA_TYPES,
  resolveAxis,
  type Strided,
  scaleGeometry,
  sizeOf,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import type { PlanBuilder } from "../plan/builder.ts";
import type { View } from "../plan/view.ts";
import { dense } from "../shaders/copy.ts";
import type { Formula } from "../shaders/formula.ts";
import { countPartsOf, Lanes } from "../shaders/lanes.ts";
import { map } from "../shaders/map.ts";
import { converted } from "../wgsl/cast.ts";
import { call, wgslType } from "../wgsl/types.ts";

type Inputs = readonly [x: View, scales: View, zeros: View | undefined];
type Granularity = Parameters<typeof scaleGeometry>[2];

const PER_TENSOR: Granularity = { axis: 0, block_size: 0 };

/** The WGSL that rounds a quotient, adds a zero point, and saturates to an integer type. */
function quantisedTo(type: DataType, quotient: string, zero: string): string {
  const { bits, kind } = DATA_TYPES[type];
  const least = kind === "signed" ? -(2 ** (bits - 1)) : 0;
  const range = `vec2f(${least}, ${least + 2 ** bits - 1})`;
  return `${wgslType(type)}(quantised(${quotient}, f32(${zero}), ${range}))`;
}

/**
 * Completes a formula whose body may use the element `x`, its `scale`, and its `zero` point as an
 * i32.
 */
function mapScaled(
  plan: PlanBuilder,
  [x, scales, zeros]: Inputs,
  granularity: Granularity,
  own: Omit<Formula, "operands">,
) {
  const { dims } = x;
  const geometry = scaleGeometry(dims, scales.dims, granularity);
  const axis = geometry.granularity === "tensor" ? -1 : resolveAxis(granularity.axis, dims.length);
  const table = dense(plan, scales);
  const isBlocked = geometry.granularity === "block";
  const start: Strided = isBlocked
    ? { dims, strides: table.strides.with(axis, 0), offset: 0 }
    : counterAlong(dims, -1);
  return map(plan, dims, {
    type: own.type,
    operands: { x, start, position: counterAlong(dims, axis) },
    reads: { scales: table, zeros: zeros && dense(plan, zeros) },
    uniforms: { block: geometry.block, blockStride: geometry.strides[1] },
    body: /* wgsl */ `let address = start + position / u.block * u.blockStride;
let scale = scales_at(address);
let zero = ${zeros ? "i32(zeros_at(address))" : "0"};
${own.body}`,
  });
}

function quantise(
  plan: PlanBuilder,
  inputs: Inputs,
  granularity: Granularity,
  type: DataType,
): View {
  const quotient = `divide_f32(${call("toFloat", inputs[0].type, "x")}, scale)`;
  return mapScaled(plan, inputs, granularity, {
    type,
    body: `return ${quantisedTo(type, quotient, "zero")};`,
  });
}

/**
 * The least and the greatest of 0 and the elements, for each of some parts of `x`. NaN is passed
 * over.
 */
function findRanges(plan: PlanBuilder, x: View): View {
  const parts = countPartsOf(sizeOf(x.dims));
  const ranges = plan.allocate("float32", [parts, 2]);
  const lanes = new Lanes(plan, x, allAxes(x.dims.length), {}, parts);
  const number = "select(x, 0.0, isNan_f32(x))";
  const body = /* wgsl */ `${lanes.fold("least", "min", number)}
  ${lanes.fold("greatest", "max", number)}
  if (isLeader) {
    ranges_put(2 * lane, smaller_f32(least, 0.0));
    ranges_put(2 * lane + 1, larger_f32(greatest, 0.0));
  }`;
  lanes.dispatch(body, { writes: { ranges } });
  return ranges;
}

export const quantisationKernels = [
  kernel(DequantizeLinear, {
    types: QUANTISABLE,
    emit(plan, inputs, { attributes }) {
      const type = attributes.output_dtype || "float32";
      const value = "toFloat_i64(subtract_i64(widen_i32(i32(x)), widen_i32(zero))) * scale";
      return [
        mapScaled(plan, inputs, attributes, {
          type,
          body: `return ${converted(value, "float32", type)};`,
        }),
      ];
    },
  }),

  kernel(QuantizeLinear, {
    types: QUANTISABLE,
    declines: declinesQuantising,
    emit: (plan, inputs, { node, attributes }) => [
      quantise(plan, inputs, attributes, node.outputs[0].type as DataType),
    ],
  }),

  kernel(DynamicQuantizeLinear, {
    types: FLOAT,
    emit(plan, [x]) {
      const lanes = new Lanes(plan, findRanges(plan, x), [0, 1]);
      const [scale, zero] = [plan.allocate("float32", []), plan.allocate("uint8", [])];
      const body = /* wgsl */ `${lanes.fold("least", "min")}${lanes.fold("greatest", "max")}
  if (isLeader) {
    let pair = dynamicScale(least, greatest);
    scale_put(0, pair.x);
    zero_put(0, u32(pair.y));
  }`;
      lanes.dispatch(body, { writes: { scale, zero } });
      return [quantise(plan, [x, scale, zero], PER_TENSOR, "uint8"), scale, zero];
    },
  }),
];

/**
 * The epilogue that scales int32 sums by `first * second / output`, in onnxruntime's order. All
 * must broadcast over the sums.
 */
export function requantising(
  plan: PlanBuilder,
  [first, second, output]: readonly View[],
  zero: View,
): Formula {
  const rank = Math.max(first.dims.length, second.dims.length, output.dims.length);
  const dims = allAxes(rank).map((axis) =>
    Math.max(...[first, second, output].map((view) => view.dims.at(axis - rank) ?? 1)),
  );
  const factor = map(plan, dims, {
    type: "float32",
    operands: { first, second, output },
    body: "return divide_f32(first * second, output);",
  });
  const body = `return ${quantisedTo(zero.type, "toFloat_i32(value) * factor", "zero")};`;
  return { type: zero.type, operands: { factor, zero }, body };
}
