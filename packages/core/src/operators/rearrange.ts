import { check } from "../errors.ts";
import { choice, int, ints, maybe } from "../graph/attributes.ts";
import type { Builder } from "../graph/builder.ts";
import { ANY_TENSOR, INDEX, input, parameter } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import type { Fact, Node, Value } from "../graph/typed-graph.ts";
import { allAxes, type Dims, resolveAxes, UNKNOWN } from "../tensor/dims.ts";
import { numbersOf } from "../tensor/elements.ts";
import { Div, Sub } from "./arithmetic.ts";
import { Cast } from "./cast.ts";
import { deriveSizes, reshapeTo, ruledShape } from "./derive.ts";
import { Gather } from "./gather.ts";
import { Concat, Pad, Transpose } from "./movement.ts";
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

/**
 * Splits the input's axes into the six that `split` gives, reorders those, and merges them into the
 * output's.
 */
function regroup(
  build: Builder,
  node: Node,
  perm: readonly number[],
  split: (dims: Dims) => Dims,
): Value {
  const x = node.inputs[0] as Value;
  const target = ruledShape(build, node);
  // Sizes that are not whole are for the shape rule to refuse.
  const apart = reshapeTo(
    build,
    x,
    deriveSizes(build, 6, [x], (dims) => split(dims).map(Math.floor)),
  );
  return reshapeTo(build, build.op(Transpose, [apart], { perm }), target);
}

export const DepthToSpace = defineOperator("DepthToSpace", {
  attributes: { blocksize: int(), mode: choice(["DCR", "CRD"], "DCR") },
  ...blocks,
  shapes([{ dims }], { blocksize }) {
    check(dims.length === 4, "the input must have four axes");
    return [
      [dims[0], divide(dims[1], blocksize ** 2, "depth"), dims[2] * blocksize, dims[3] * blocksize],
    ];
  },
  expand(build, _, { blocksize, mode }, node) {
    const perm = mode === "DCR" ? [0, 3, 4, 1, 5, 2] : [0, 1, 4, 2, 5, 3];
    const split = ([batch, channels, height, width]: Dims) => {
      const depth = channels / blocksize ** 2;
      return [
        batch,
        ...(mode === "DCR" ? [blocksize, blocksize, depth] : [depth, blocksize, blocksize]),
        height,
        width,
      ];
    };
    return [regroup(build, node, perm, split)];
  },
});

export const SpaceToDepth = defineOperator("SpaceToDepth", {
  attributes: { blocksize: int() },
  ...blocks,
  shapes([{ dims }], { blocksize }) {
    check(dims.length === 4, "the input must have four axes");
    const [height, width] = [
      divide(dims[2], blocksize, "height"),
      divide(dims[3], blocksize, "width"),
    ];
    return [[dims[0], dims[1] * blocksize ** 2, height, width]];
  },
  expand(build, _, { blocksize }, node) {
    const split = ([batch, channels, height, width]: Dims) => {
      return [batch, channels, height / blocksize, blocksize, width / blocksize, blocksize];
    };
    return [regroup(build, node, [0, 3, 5, 1, 2, 4], split)];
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
    return [
      dims.map((size, axis) =>
        axes.includes(axis) ? (sizes?.[axes.indexOf(axis)] ?? UNKNOWN) : size,
      ),
    ];
  },
  expand(build, [x, shape], attributes) {
    const axes = attributes.axes && build.ints(attributes.axes);
    const sizes = axes ? build.op(Gather, [build.op(Shape, [x]), axes]) : build.op(Shape, [x]);
    // The Reshape refuses a single size, which would broadcast.
    const target = build.op(Reshape, [
      build.op(Cast, [shape], { to: "int64" }),
      build.op(Shape, [sizes]),
    ]);
    const growth = build.op(Sub, [target, sizes]);
    // Division truncates, which leaves the odd entry to the end, whether it is added or cropped.
    const before = build.op(Div, [growth, build.ints([2])]);
    const pads = build.op(Concat, [before, build.op(Sub, [growth, before])], { axis: 0 });
    return [build.op(Pad, [x, pads, undefined, axes])];
  },
});
