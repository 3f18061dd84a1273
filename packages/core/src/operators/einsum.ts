import { einsumGeometry, isNeededAfter, type Labels } from "../geometry/einsum.ts";
import { text } from "../graph/attributes.ts";
import type { Builder } from "../graph/builder.ts";
import { NUMERIC, variadic } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import type { Value } from "../graph/typed-graph.ts";
import { allAxes, UNKNOWN } from "../tensor/dims.ts";
import { Add, Mul } from "./arithmetic.ts";
import { Gather } from "./gather.ts";
import { MatMul } from "./matmul.ts";
import { Concat, Expand, Slice, Transpose } from "./movement.ts";
import { ReduceSum } from "./reduce.ts";
import { Reshape, Shape, Unsqueeze } from "./shape.ts";

/** A value whose axes have labels. */
interface Term {
  readonly value: Value;
  readonly labels: Labels;
}

function knownSize({ value, labels }: Term, label: string): number {
  return value.dims?.[labels.indexOf(label)] ?? UNKNOWN;
}

/** The size of a label's axis, as a vector of one. */
function sizeIn(build: Builder, term: Term, label: string): Value {
  const size = knownSize(term, label);
  if (!Number.isNaN(size)) return build.ints([size]);
  return build.op(Gather, [
    build.op(Shape, [term.value]),
    build.ints([term.labels.indexOf(label)]),
  ]);
}

function shapeOf(build: Builder, sizes: readonly Value[]): Value {
  return build.op(Concat, [build.ints([]), ...sizes], { axis: 0 });
}

function reshape(build: Builder, value: Value, sizes: readonly Value[]): Value {
  return build.op(Reshape, [value, shapeOf(build, sizes)], { allowzero: true });
}

/**
 * Puts the axes in the order of `wanted`, with a new axis of size 1 for each label that the term
 * lacks.
 */
function arrange(build: Builder, { value, labels }: Term, wanted: Labels): Value {
  const perm = wanted.map((label) => labels.indexOf(label)).filter((axis) => axis >= 0);
  const added = allAxes(wanted.length).filter((axis) => !labels.includes(wanted[axis]));
  const transposed = build.op(Transpose, [value], { perm });
  return added.length > 0 ? build.op(Unsqueeze, [transposed, build.ints(added)]) : transposed;
}

/**
 * Leaves one axis for each label. The diagonal of a flattened n by n matrix is each (n + 1)th
 * element.
 */
function takeDiagonals(build: Builder, term: Term): Term {
  const second = term.labels.findIndex((label, axis) => term.labels.indexOf(label) !== axis);
  if (second < 0) return term;
  const label = term.labels[second];
  const pair = [term.labels.indexOf(label), second];
  const others = allAxes(term.labels.length).filter((axis) => !pair.includes(axis));
  const moved = build.op(Transpose, [term.value], { perm: [...others, ...pair] });
  const size = sizeIn(build, term, label);
  const area = build.op(Mul, [size, size]);
  const flat = reshape(build, moved, [build.op(Shape, [moved], { end: -2 }), area]);
  const step = build.op(Add, [size, build.ints([1])]);
  const value = build.op(Slice, [flat, build.ints([0]), area, build.ints([-1]), step]);
  return takeDiagonals(build, {
    value,
    labels: [...others.map((axis) => term.labels[axis]), label],
  });
}

function sumAllBut(build: Builder, term: Term, isKept: (label: string) => boolean): Term {
  const axes = allAxes(term.labels.length).filter((axis) => !isKept(term.labels[axis]));
  if (axes.length === 0) return term;
  const value = build.op(ReduceSum, [term.value, build.ints(axes)], { keepdims: false });
  return { value, labels: term.labels.filter(isKept) };
}

/**
 * MatMul does not broadcast what it sums over. This does, and it checks the sizes before they are
 * merged into one.
 */
function broadcastTo(build: Builder, term: Term, other: Term, summed: Labels): Term {
  if (summed.every((label) => knownSize(term, label) === knownSize(other, label))) return term;
  const sizes = term.labels.map((label) =>
    summed.includes(label) ? sizeIn(build, other, label) : build.ints([1]),
  );
  return { ...term, value: build.op(Expand, [term.value, shapeOf(build, sizes)]) };
}

/** Reorders the axes, and merges each group of them into one. */
function merge(build: Builder, term: Term, groups: readonly Labels[]): Value {
  const arranged = arrange(build, term, groups.flat());
  if (groups.every((group) => group.length === 1)) return arranged;
  const sizes = groups.map((group) => {
    return group.reduce(
      (size, label) => build.op(Mul, [size, sizeIn(build, term, label)]),
      build.ints([1]),
    );
  });
  return reshape(build, arranged, sizes);
}

/** Multiplies two terms, and sums over the labels that they share and nothing later needs. */
function contract(build: Builder, a: Term, b: Term, isNeeded: (label: string) => boolean): Term {
  const shared = a.labels.filter((label) => b.labels.includes(label));
  const [batch, summed] = [shared.filter(isNeeded), shared.filter((label) => !isNeeded(label))];
  const [rows, columns] = [a, b].map(({ labels }) =>
    labels.filter((label) => !shared.includes(label)),
  );
  if (summed.length === 0 || rows.length + columns.length === 0) {
    const labels = [...a.labels, ...columns];
    const value = build.op(Mul, [arrange(build, a, labels), arrange(build, b, labels)]);
    return sumAllBut(build, { value, labels }, isNeeded);
  }

  const stack = batch.map((label) => [label]);
  const left = merge(build, broadcastTo(build, a, b, summed), [...stack, rows, summed]);
  const right = merge(build, broadcastTo(build, b, a, summed), [...stack, summed, columns]);
  const product = build.op(MatMul, [left, right]);
  const labels = [...batch, ...rows, ...columns];
  if (rows.length === 1 && columns.length === 1) return { value: product, labels };
  const sizes = [
    ...rows.map((label) => sizeIn(build, a, label)),
    ...columns.map((label) => sizeIn(build, b, label)),
  ];
  const batchSizes = batch.map((label) => sizeIn(build, { value: product, labels: batch }, label));
  return { value: reshape(build, product, [...batchSizes, ...sizes]), labels };
}

/**
 * Operands are multiplied in pairs, from left to right. It is expanded as soon as their ranks are
 * known.
 */
export const Einsum = defineOperator("Einsum", {
  attributes: { equation: text() },
  inputs: [variadic("Inputs", NUMERIC)],
  isAlwaysExpanded: true,
  shapes(inputs, { equation }) {
    const shapes = inputs.map(({ dims }) => dims);
    const { output, sizes } = einsumGeometry(equation, shapes);
    return [output.map((label) => sizes.get(label) as number)];
  },
  expand(build, inputs, { equation }, { outputs }) {
    // The output has a rank only if every input has, and they fit the equation.
    if (!outputs[0].dims) return undefined;
    const shapes = inputs.map(({ dims }) => dims ?? []);
    const geometry = einsumGeometry(equation, shapes);
    const terms = geometry.terms.map((labels, index) => {
      const isNeededLater = isNeededAfter(geometry, index);
      const isInEarlier = (label: string) =>
        geometry.terms.findIndex((other) => other.includes(label)) < index;
      const term = takeDiagonals(build, { value: inputs[index], labels });
      return sumAllBut(build, term, (label) => isNeededLater(label) || isInEarlier(label));
    });
    const result = terms.reduce((a, b, index) =>
      contract(build, a, b, isNeededAfter(geometry, index)),
    );
    return [arrange(build, result, geometry.output)];
  },
});
