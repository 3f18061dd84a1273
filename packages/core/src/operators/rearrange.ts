import { check } from "../errors.ts";
import type { Builder } from "../graph/builder.ts";
import type { Fact, Value } from "../graph/typed-graph.ts";
import { allAxes, resolveAxes, UNKNOWN } from "../tensor/dims.ts";
import { numbersOf } from "../tensor/elements.ts";
import { Div, Mul, Sub } from "./arithmetic.ts";
import { choice, int, ints, maybe } from "./attributes.ts";
import { Cast } from "./cast.ts";
import { defineOperator } from "./define.ts";
import { Gather } from "./gather.ts";
import { ANY_TENSOR, INDEX, input, parameter } from "./inputs.ts";
import { Concat, Pad, Split, Transpose } from "./movement.ts";
import { checkCount } from "./operands.ts";
import { Reshape, Shape } from "./shape.ts";

const blocks = {
  inputs: [input("input", ANY_TENSOR)] as const,
  isAlwaysExpanded: true,
  types([x]: readonly [Fact], { blocksize }: { blocksize: number }) {
    check(blocksize > 0, "blocksize must be positive");
    return [x.type];
  },
};

function divide(size: number, divisor: number, what: string): number {
  check(!(size % divisor > 0), () => `the ${what}, ${size}, must be a multiple of ${divisor}`);
  return size / divisor;
}

/** The batch size, channels, height and width of a picture, each as a vector of one. */
function pictureSizes(build: Builder, x: Value): readonly Value[] {
  return build.ops(Split, [build.op(Shape, [x]), build.ints([1, 1, 1, 1])], {}, 4);
}

/** Splits the axes into the sizes `apart`, reorders those, and merges them into the sizes `together`. */
function regroup(build: Builder, x: Value, apart: Value[], perm: number[], together: Value[]): Value {
  const reshape = (value: Value, sizes: Value[]) => {
    return build.op(Reshape, [value, build.op(Concat, sizes, { axis: 0 })], { allowzero: true });
  };
  return reshape(build.op(Transpose, [reshape(x, apart)], { perm }), together);
}

export const DepthToSpace = defineOperator("DepthToSpace", {
  attributes: { blocksize: int(), mode: choice(["DCR", "CRD"], "DCR") },
  ...blocks,
  shapes([{ dims }], { blocksize }) {
    check(dims.length === 4, "the input must have four axes");
    return [[dims[0], divide(dims[1], blocksize ** 2, "depth"), dims[2] * blocksize, dims[3] * blocksize]];
  },
  expand(build, [x], { blocksize, mode }) {
    const [batch, channels, height, width] = pictureSizes(build, x);
    const block = build.ints([blocksize]);
    const depth = build.op(Div, [build.op(Div, [channels, block]), block]);
    const together = [batch, depth, build.op(Mul, [height, block]), build.op(Mul, [width, block])];
    return mode === "DCR"
      ? [regroup(build, x, [batch, block, block, depth, height, width], [0, 3, 4, 1, 5, 2], together)]
      : [regroup(build, x, [batch, depth, block, block, height, width], [0, 1, 4, 2, 5, 3], together)];
  },
});

export const SpaceToDepth = defineOperator("SpaceToDepth", {
  attributes: { blocksize: int() },
  ...blocks,
  shapes([{ dims }], { blocksize }) {
    check(dims.length === 4, "the input must have four axes");
    const [height, width] = [divide(dims[2], blocksize, "height"), divide(dims[3], blocksize, "width")];
    return [[dims[0], dims[1] * blocksize ** 2, height, width]];
  },
  expand(build, [x], { blocksize }) {
    const [batch, channels, ...space] = pictureSizes(build, x);
    const block = build.ints([blocksize]);
    const [rows, columns] = space.map((size) => build.op(Div, [size, block]));
    const together = [batch, build.op(Mul, [build.op(Mul, [channels, block]), block]), rows, columns];
    return [regroup(build, x, [batch, channels, rows, block, columns, block], [0, 3, 5, 1, 2, 4], together)];
  },
});

export const CenterCropPad = defineOperator("CenterCropPad", {
  attributes: { axes: maybe(ints()) },
  inputs: [input("input_data", ANY_TENSOR), parameter(input("shape", INDEX))],
  isAlwaysExpanded: true,
  shapes([{ dims }, shape], attributes) {
    const axes = resolveAxes(attributes.axes ?? allAxes(dims.length), dims.length);
    checkCount(shape, axes.length, "shape");
    const sizes = shape.constant && numbersOf(shape.constant);
    return [dims.map((size, axis) => (axes.includes(axis) ? (sizes?.[axes.indexOf(axis)] ?? UNKNOWN) : size))];
  },
  expand(build, [x, shape], attributes) {
    const axes = attributes.axes && build.ints(attributes.axes);
    const sizes = axes ? build.op(Gather, [build.op(Shape, [x]), axes]) : build.op(Shape, [x]);
    // The Reshape refuses a single size, which would broadcast.
    const target = build.op(Reshape, [build.op(Cast, [shape], { to: "int64" }), build.op(Shape, [sizes])]);
    const growth = build.op(Sub, [target, sizes]);
    // Division truncates, which leaves the odd entry to the end, whether it is added or cropped.
    const before = build.op(Div, [growth, build.ints([2])]);
    const pads = build.op(Concat, [before, build.op(Sub, [growth, before])], { axis: 0 });
    return [build.op(Pad, [x, pads, undefined, axes])];
  },
});
