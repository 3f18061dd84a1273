import type { Tensor } from "@sardonyx/core";
import { Einsum } from "@sardonyx/core/operators";
import {
  einsumGeometry,
  elementsOf,
  generate,
  isNeededAfter,
  sizeOf,
  stridesOf,
  walker,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { combinerOf, wholeElement } from "../support/combine.ts";

interface Term {
  readonly tensor: Tensor;
  readonly labels: readonly string[];
}

/**
 * The stride of a label. It is 0 where the term broadcasts, and along a diagonal the sum of its
 * axes' strides.
 */
function strideOf({ tensor: { dims }, labels }: Term, label: string): number {
  return stridesOf(dims).reduce(
    (sum, stride, axis) => (labels[axis] === label && dims[axis] > 1 ? sum + stride : sum),
    0,
  );
}

/** Multiplies two terms, and sums over every label that is not `kept`. */
function contract(
  a: Term,
  b: Term,
  kept: readonly string[],
  sizes: ReadonlyMap<string, number>,
): Term {
  const labels = [...new Set([...kept, ...a.labels, ...b.labels])];
  const dims = labels.map((label) => sizes.get(label) as number);
  const [nextA, nextB] = [a, b].map((term) => {
    const values = elementsOf(term.tensor);
    const next = walker({ dims, strides: labels.map((label) => strideOf(term, label)), offset: 0 });
    return () => values[next()];
  });
  const { type } = a.tensor;
  const [add, multiply] = [combinerOf("add", type), combinerOf("mul", type)];
  const depth = sizeOf(dims, kept.length);
  const tensor = generate(type, dims.slice(0, kept.length), () => {
    let sum = wholeElement(0, type);
    for (let index = 0; index < depth; index++) sum = add(sum, multiply(nextA(), nextB()));
    return sum;
  });
  return { tensor, labels: kept };
}

// This runs only where the ranks are not known before a run. Elsewhere core expands Einsum into
// matrix products.
export const einsumKernels = [
  kernel(Einsum, (inputs, { equation }) => {
    const shapes = inputs.map(({ dims }) => dims);
    const geometry = einsumGeometry(equation, shapes);
    const { type } = inputs[0];
    let product: Term = { tensor: generate(type, [], () => wholeElement(1, type)), labels: [] };
    for (const [index, labels] of geometry.terms.entries()) {
      const needed = [...new Set([...product.labels, ...labels])].filter(
        isNeededAfter(geometry, index),
      );
      const kept = index === inputs.length - 1 ? geometry.output : needed;
      product = contract(product, { tensor: inputs[index], labels }, kept, geometry.sizes);
    }
    return [product.tensor];
  }),
];
