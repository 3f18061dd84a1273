import { broadcastDims, broadcastView } from "../geometry/broadcast.ts";
import { denseView } from "../geometry/views.ts";
import type { DataType } from "./data-types.ts";
import type { Dims } from "./dims.ts";
import { type Element, elementsOf, generate } from "./elements.ts";
import { walker } from "./strided.ts";
import type { Tensor } from "./tensor.ts";

/**
 * A function that returns, call after call, each element of a tensor that is broadcast to `dims`.
 */
export function broadcastReader<E extends Element>(tensor: Tensor, dims: Dims): () => E {
  const elements = elementsOf<E>(tensor);
  const next = walker(broadcastView(denseView(tensor.dims), dims));
  return () => elements[next()];
}

export function mapElements<E extends Element>(
  x: Tensor,
  type: DataType,
  apply: (x: E) => Element,
): Tensor {
  const elements = elementsOf<E>(x);
  return generate(type, x.dims, (index) => apply(elements[index]));
}

/** Combines two tensors element by element, with broadcasting. */
export function zipElements<A extends Element, B extends Element = A>(
  a: Tensor,
  b: Tensor,
  type: DataType,
  combine: (a: A, b: B) => Element,
): Tensor {
  const dims = broadcastDims(a.dims, b.dims);
  const nextA = broadcastReader<A>(a, dims);
  const nextB = broadcastReader<B>(b, dims);
  return generate(type, dims, () => combine(nextA(), nextB()));
}
