import { type Dims, sizeOf } from "./dims.ts";
import { copyRun, type Elements, elementsOf, fromElements, newElements } from "./elements.ts";
import type { Tensor } from "./tensor.ts";

/** Where the elements of a tensor lie in a flat array. Strides may be zero or negative. */
export interface Strided {
  readonly dims: Dims;
  readonly strides: readonly number[];
  readonly offset: number;
}

/** A function that returns, call after call, the position of each element in row-major order. */
export function walker({ dims, strides, offset }: Strided): () => number {
  const counters = dims.map(() => 0);
  let next = offset;
  return () => {
    const position = next;
    for (let axis = dims.length - 1; axis >= 0; axis--) {
      next += strides[axis];
      if (++counters[axis] < dims[axis]) break;
      next -= strides[axis] * dims[axis];
      counters[axis] = 0;
    }
    return position;
  };
}

/** Copies the elements that a view picks from a tensor. */
export function readStrided(tensor: Tensor, view: Strided): Tensor {
  const source = elementsOf(tensor);
  const result = newElements(tensor.type, sizeOf(view.dims));
  if (source.length === 1) {
    return fromElements(tensor.type, result.fill(source[0]) as Elements, view.dims);
  }
  // The last axes whose elements lie side by side are copied as one run.
  let outerRank = view.dims.length;
  let run = 1;
  while (outerRank > 0 && view.strides[outerRank - 1] === run) run *= view.dims[--outerRank];
  const next = walker({ ...view, dims: view.dims.slice(0, outerRank) });
  for (let start = 0; start < result.length; start += run) {
    copyRun(result, start, source, next(), run);
  }
  return fromElements(tensor.type, result, view.dims);
}
