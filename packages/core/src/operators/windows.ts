import { check } from "../errors.ts";
import { convGeometry } from "../geometry/convolution.ts";
import {
  globallyPooledDims,
  pooledDims,
  transposedWindowGeometry,
  windowGeometry,
} from "../geometry/window.ts";
import { float, int, ints, maybe } from "../graph/attributes.ts";
import type { Builder } from "../graph/builder.ts";
import { FLOAT, input, like, NUMERIC, optional, parameter } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import type { Value } from "../graph/typed-graph.ts";
import { differ, sizeOf, UNKNOWN, unknownDims } from "../tensor/dims.ts";
import { numbersOf } from "../tensor/elements.ts";
import { Mul } from "./arithmetic.ts";
import { axesFrom } from "./derive.ts";
import { Abs, Sqrt } from "./maths.ts";
import { checkShape } from "./operands.ts";
import { AveragePool } from "./pool.ts";
import { ReduceSum } from "./reduce.ts";
import { poolAttributes, windowAttributes } from "./window-attributes.ts";

const { strides, dilations, pads } = windowAttributes;

/** It could be fractional in opset 1. */
const p = float(2);

function checkOrder(order: number): void {
  check(order > 0, () => `p is ${order}, but must be above 0`);
}

/**
 * Other powers could overflow sooner than ReduceL2 does, and are left to a kernel that scales
 * first.
 */
function normOf(
  build: Builder,
  x: Value,
  order: number,
  sum: (powers: Value) => Value,
): Value[] | undefined {
  if (x.type !== "float32" || (order !== 1 && order !== 2)) return undefined;
  return [order === 1 ? sum(build.op(Abs, [x])) : build.op(Sqrt, [sum(build.op(Mul, [x, x]))])];
}

export const LpPool = defineOperator("LpPool", {
  attributes: { ...poolAttributes, p },
  inputs: [input("X", FLOAT)],
  shapes([x], attributes) {
    checkOrder(attributes.p);
    return [pooledDims(x.dims, attributes)];
  },
  expand(build, [x], { p, ...window }) {
    // The last windows of `ceil_mode` have fewer taps to be the mean of.
    if (window.ceil_mode) return undefined;
    return normOf(build, x, p, (powers) => {
      const means = build.op(AveragePool, [powers], { ...window, count_include_pad: true });
      return build.op(Mul, [means, build.scalar(x, sizeOf(window.kernel_shape))]);
    });
  },
});

export const GlobalLpPool = defineOperator("GlobalLpPool", {
  attributes: { p },
  inputs: [input("X", FLOAT)],
  shapes([x], attributes) {
    checkOrder(attributes.p);
    return [globallyPooledDims(x.dims)];
  },
  expand: (build, [x], { p }) =>
    (x.dims?.length ?? 0) > 2
      ? normOf(build, x, p, (powers) => build.op(ReduceSum, [powers, axesFrom(build, x, 2)]))
      : undefined,
});

/**
 * The indices count through the whole output, so with `output_shape` they are those of a MaxPool
 * over that shape.
 */
export const MaxUnpool = defineOperator("MaxUnpool", {
  attributes: { kernel_shape: ints(), strides, pads },
  inputs: [
    input("X", FLOAT),
    input("I", ["int64"]),
    parameter(optional("output_shape", ["int64"])),
  ],
  shapes([{ dims }, indices, shape], attributes) {
    checkShape(indices, dims, "I");
    checkShape(shape, [dims.length], "output_shape");
    if (shape) return [shape.constant ? numbersOf(shape.constant) : unknownDims(dims.length)];
    const window = transposedWindowGeometry(dims.slice(2), attributes.kernel_shape, attributes);
    return [[dims[0], dims[1], ...window.map((axis) => axis.output)]];
  },
});

export const Col2Im = defineOperator("Col2Im", {
  attributes: { strides, dilations, pads },
  inputs: [
    input("input", [...NUMERIC, "bool", "string"]),
    parameter(input("image_shape", ["int64"])),
    parameter(input("block_shape", ["int64"])),
  ],
  shapes([x, imageShape, blockShape], attributes) {
    check(x.dims.length === 3, "the input must have rank 3");
    checkShape(imageShape, [UNKNOWN], "image_shape");
    checkShape(blockShape, imageShape.dims, "block_shape");
    if (!imageShape.constant || !blockShape.constant) return [unknownDims(2 + imageShape.dims[0])];
    const [image, block] = [imageShape.constant, blockShape.constant].map(numbersOf);
    const [batch, rows, columns] = x.dims;
    const blocks = sizeOf(windowGeometry(image, block, attributes).map((axis) => axis.output));
    check(
      !differ(columns, blocks),
      () => `the input has ${columns} blocks, but the image has ${blocks}`,
    );
    check(
      !(rows % sizeOf(block) > 0),
      () => `${rows} rows do not make whole blocks of ${sizeOf(block)}`,
    );
    return [[batch, rows / sizeOf(block), ...image]];
  },
});

export const DeformConv = defineOperator("DeformConv", {
  attributes: {
    strides,
    dilations,
    pads,
    group: int(1),
    offset_group: int(1),
    kernel_shape: maybe(ints()),
  },
  inputs: [
    input("X", FLOAT),
    input("W", like("X")),
    input("offset", like("X")),
    optional("B", like("X")),
    optional("mask", like("X")),
  ],
  shapes([x, weights, offset, bias, mask], attributes) {
    const { offset_group } = attributes;
    const { output } = convGeometry(x.dims, weights.dims, attributes);
    const divides = offset_group >= 1 && !(x.dims[1] % offset_group > 0);
    check(divides, () => `offset_group ${offset_group} does not divide the number of channels`);
    const [batch, channels, ...spatial] = output;
    const points = offset_group * sizeOf(weights.dims, 2);
    checkShape(offset, [batch, points * spatial.length, ...spatial], "offset");
    checkShape(bias, [channels], "B");
    checkShape(mask, [batch, points, ...spatial], "mask");
    return [output];
  },
});
