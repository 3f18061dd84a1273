import { check } from "../errors.ts";
import { broadcastDims, broadcastView } from "../geometry/broadcast.ts";
import { padGeometry } from "../geometry/pad.ts";
import {
  denseView,
  narrowView,
  resolvePermutation,
  type SliceBounds,
  sliceView,
  tileView,
  transposeView,
} from "../geometry/views.ts";
import { choice, int, ints, maybe } from "../graph/attributes.ts";
import { ANY_TENSOR, INDEX, input, like, optional, parameter, variadic } from "../graph/inputs.ts";
import { areKnown, defineOperator, type Operand } from "../graph/operator.ts";
import { factOf } from "../graph/typed-graph.ts";
import {
  allAxes,
  type Dims,
  differ,
  mayMatch,
  resolveAxes,
  resolveAxis,
  sizeOf,
  UNKNOWN,
  unknownDims,
  withSize,
} from "../tensor/dims.ts";
import { numbersOf } from "../tensor/elements.ts";
import { concatenate } from "../tensor/parts.ts";
import { readStrided, type Strided } from "../tensor/strided.ts";
import type { Tensor } from "../tensor/tensor.ts";

const data = input("data", ANY_TENSOR);

type ViewRule<A> = (
  source: Strided,
  inputs: readonly (Operand | undefined)[],
  attributes: A,
  shapes: readonly Dims[],
) => Strided[];

/** The rules of an operator that only picks and rearranges the elements of its first input. */
function viewing<A>(view: ViewRule<A>) {
  return {
    view,
    evaluate(
      inputs: readonly (Tensor | undefined)[],
      attributes: A,
      shapes: readonly Dims[],
    ): Tensor[] {
      const source = inputs[0] as Tensor;
      const operands = inputs.map((tensor) => tensor && (factOf(tensor) as Operand));
      const views = view(denseView(source.dims), operands, attributes, shapes);
      return views.map((picked, index) => readStrided(source, picked).reshape(shapes[index]));
    },
  };
}

export const Transpose = defineOperator("Transpose", {
  attributes: { perm: maybe(ints()) },
  inputs: [data],
  shapes: ([{ dims }], { perm }) => [
    resolvePermutation(perm, dims.length).map((axis) => dims[axis]),
  ],
  ...viewing((source, _, { perm }: { perm?: Dims }) => [
    transposeView(source, resolvePermutation(perm, source.dims.length)),
  ]),
});

export const Slice = defineOperator("Slice", {
  inputs: [
    data,
    parameter(input("starts", INDEX)),
    parameter(input("ends", INDEX)),
    parameter(optional("axes", INDEX)),
    parameter(optional("steps", INDEX)),
  ],
  shapes([{ dims }, starts, ends, axes, steps]) {
    if (areKnown(starts, ends, axes, steps)) {
      const bounds = [
        starts.constant as Tensor,
        ends.constant as Tensor,
        axes?.constant,
        steps?.constant,
      ] as const;
      return [sliceView(denseView(dims), bounds).dims];
    }
    const sliced = axes?.constant
      ? resolveAxes(numbersOf(axes.constant), dims.length)
      : allAxes(dims.length);
    return [dims.map((size, axis) => (sliced.includes(axis) ? UNKNOWN : size))];
  },
  ...viewing((source, [, ...bounds]) => [
    sliceView(source, bounds.map((bound) => bound?.constant) as unknown as SliceBounds),
  ]),
});

export const Concat = defineOperator("Concat", {
  attributes: { axis: int() },
  inputs: [variadic("inputs", ANY_TENSOR)],
  shapes(inputs, attributes) {
    const axis = resolveAxis(attributes.axis, inputs[0].dims.length);
    const others = withSize(inputs[0].dims, axis, UNKNOWN);
    let total = 0;
    for (const { dims } of inputs) {
      check(
        mayMatch(dims, others),
        () => `the inputs must have the same sizes on every axis but ${axis}`,
      );
      total += dims[axis];
    }
    return [withSize(others, axis, total)];
  },
  evaluate: (inputs, { axis }) => [concatenate(inputs, axis)],
});

/** Equal parts, of which the last may be smaller. */
function evenParts(size: number, count: number): number[] {
  const part = Math.ceil(size / count);
  return allAxes(count).map((index) => Math.max(Math.min(part, size - index * part), 0));
}

export const Split = defineOperator("Split", {
  attributes: { axis: int(0), num_outputs: maybe(int()) },
  inputs: [input("input", ANY_TENSOR), parameter(optional("split", INDEX))],
  outputs: Number.POSITIVE_INFINITY,
  shapes([{ dims }, split], attributes, { outputs }) {
    const axis = resolveAxis(attributes.axis, dims.length);
    if (!areKnown(split)) return outputs.map(() => withSize(dims, axis, UNKNOWN));
    const count = attributes.num_outputs ?? outputs.length;
    check(
      count === outputs.length,
      () => `num_outputs is ${count}, but the node has ${outputs.length} outputs`,
    );
    const parts = split?.constant?.size ? numbersOf(split.constant) : evenParts(dims[axis], count);
    const total = parts.reduce((sum, part) => sum + part, 0);
    check(parts.length === count, () => `split has ${parts.length} sizes for ${count} outputs`);
    check(
      !differ(total, dims[axis]),
      () => `the parts add up to ${total}, but the axis has size ${dims[axis]}`,
    );
    return parts.map((part) => withSize(dims, axis, part));
  },
  ...viewing((source, _, attributes: { axis: number }, shapes) => {
    const axis = resolveAxis(attributes.axis, source.dims.length);
    let end = 0;
    return shapes.map((dims) => {
      end += dims[axis];
      return narrowView(source, axis, end - dims[axis], dims[axis]);
    });
  }),
});

export const Expand = defineOperator("Expand", {
  inputs: [input("input", ANY_TENSOR), parameter(input("shape", INDEX))],
  shapes([x, shape]) {
    const target = shape.constant ? numbersOf(shape.constant) : unknownDims(sizeOf(shape.dims));
    return [target && broadcastDims(x.dims, target)];
  },
  ...viewing((source, _, __, [dims]) => [broadcastView(source, dims)]),
});

export const Tile = defineOperator("Tile", {
  inputs: [input("input", ANY_TENSOR), parameter(input("repeats", INDEX))],
  shapes([{ dims }, repeats]) {
    check(!differ(sizeOf(repeats.dims), dims.length), "repeats must have one value for each axis");
    const counts = repeats.constant && numbersOf(repeats.constant);
    check(!counts?.some((count) => count < 0), "repeats must not be negative");
    return [dims.map((size, axis) => size * (counts?.[axis] ?? UNKNOWN))];
  },
  ...viewing((source, [, repeats]) => [tileView(source, numbersOf(repeats?.constant as Tensor))]),
});

export const Pad = defineOperator("Pad", {
  attributes: { mode: choice(["constant", "reflect", "edge", "wrap"], "constant") },
  inputs: [
    data,
    parameter(input("pads", INDEX)),
    optional("constant_value", like("data")),
    parameter(optional("axes", INDEX)),
  ],
  shapes([{ dims }, pads, value, axes], { mode }) {
    check(!(value && sizeOf(value.dims) > 1), "constant_value must be a scalar");
    if (!pads.constant || !areKnown(axes)) return [unknownDims(dims.length)];
    return [padGeometry(dims, mode, pads.constant, axes?.constant).map(({ output }) => output)];
  },
});
