import type { DataType, Tensor } from "@sardonyx/core";
import {
  allAxes,
  type Dims,
  denseView,
  type Element,
  type Elements,
  elementsOf,
  fromElements,
  generate,
  newElements,
  sizeOf,
  transposeView,
  walker,
} from "@sardonyx/core/plugin";

// A lane is the elements that differ only in their position along some axes: what one result of a
// reduction comes from.

/**
 * A function that returns, call after call, the position of each element, one lane after another.
 */
export function laneWalker(dims: Dims, axes: readonly number[]): () => number {
  const others = allAxes(dims.length).filter((axis) => !axes.includes(axis));
  return walker(transposeView(denseView(dims), [...others, ...axes]));
}

/** A function that returns, call after call, each lane. It reuses one array. */
export function laneReader<E extends Element>(
  x: Tensor,
  axes: readonly number[],
): () => Elements<E> {
  const source = elementsOf<E>(x);
  const lane = newElements<E>(x.type, sizeOf(axes.map((axis) => x.dims[axis])));
  const next = laneWalker(x.dims, axes);
  return () => {
    for (let index = 0; index < lane.length; index++) lane[index] = source[next()];
    return lane;
  };
}

/** A tensor with one element for each lane. */
export function reduceLanes<E extends Element>(
  x: Tensor,
  axes: readonly number[],
  { type, dims }: { type: DataType; dims: Dims },
  reduce: (lane: Elements<E>) => Element,
): Tensor {
  const nextLane = laneReader<E>(x, axes);
  return generate(type, dims, () => reduce(nextLane()));
}

/** A tensor like `x`. For each lane, `prepare` returns the function that maps its elements. */
export function mapLanes<E extends Element>(
  x: Tensor,
  axes: readonly number[],
  prepare: (lane: Elements<E>) => (element: E) => Element,
): Tensor {
  const result = newElements(x.type, x.size);
  const nextLane = laneReader<E>(x, axes);
  const next = laneWalker(x.dims, axes);
  for (let done = 0; done < x.size; ) {
    const lane = nextLane();
    const map = prepare(lane);
    for (let index = 0; index < lane.length; index++) result[next()] = map(lane[index]);
    done += lane.length;
  }
  return fromElements(x.type, result, x.dims);
}
