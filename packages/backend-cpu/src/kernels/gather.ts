import type { Tensor } from "@sardonyx/core";
import { GatherElements, GatherND, ScatterElements, ScatterND } from "@sardonyx/core/operators";
import {
  copyOf,
  type Dims,
  elementsOf,
  fromElements,
  generate,
  resolveAxis,
  resolveIndex,
  sizeOf,
  stridesOf,
  walker,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { type Combination, type Combine, combinerOf } from "../support/combine.ts";

/**
 * Returns, call after call, the position in the data of each element that is gathered or updated.
 */
type Positions = () => number;

function elementPositions(data: Dims, indices: Tensor, givenAxis: number): Positions {
  const axis = resolveAxis(givenAxis, data.length);
  const strides = stridesOf(data);
  const nextLane = walker({ dims: indices.dims, strides: strides.with(axis, 0), offset: 0 });
  const picks = elementsOf<number | bigint>(indices);
  let index = 0;
  return () => nextLane() + resolveIndex(picks[index++], data[axis]) * strides[axis];
}

function slicePositions(data: Dims, indices: Tensor, batchRank: number): Positions {
  const depth = indices.dims[indices.dims.length - 1];
  const slicesPerBatch = sizeOf(indices.dims.slice(batchRank, -1));
  const sliceSize = sizeOf(data, batchRank + depth);
  const coordinates = elementsOf<number | bigint>(indices);
  const startOf = (slice: number) => {
    let start = Math.floor(slice / slicesPerBatch);
    for (let step = 0; step < depth; step++) {
      const size = data[batchRank + step];
      start = start * size + resolveIndex(coordinates[slice * depth + step], size);
    }
    return start * sliceSize;
  };
  let [slice, position, end] = [0, 0, 0];
  return () => {
    if (position === end) {
      position = startOf(slice++);
      end = position + sliceSize;
    }
    return position++;
  };
}

function gather(data: Tensor, dims: Dims, next: Positions): Tensor {
  const values = elementsOf(data);
  return generate(data.type, dims, () => values[next()]);
}

function scatter(
  data: Tensor,
  updates: Tensor,
  reduction: Combination | "none",
  next: Positions,
): Tensor {
  const combine: Combine =
    reduction === "none" ? (_, update) => update : combinerOf(reduction, data.type);
  const result = elementsOf(copyOf(data));
  const values = elementsOf(updates);
  for (let index = 0; index < values.length; index++) {
    const position = next();
    result[position] = combine(result[position], values[index]);
  }
  return fromElements(data.type, result, data.dims);
}

export const gatherKernels = [
  kernel(GatherElements, ([data, indices], { axis }, [dims]) => [
    gather(data, dims, elementPositions(data.dims, indices, axis)),
  ]),
  kernel(GatherND, ([data, indices], { batch_dims }, [dims]) => [
    gather(data, dims, slicePositions(data.dims, indices, batch_dims)),
  ]),
  kernel(ScatterElements, ([data, indices, updates], { axis, reduction }) => [
    scatter(data, updates, reduction, elementPositions(data.dims, indices, axis)),
  ]),
  kernel(ScatterND, ([data, indices, updates], { reduction }) => [
    scatter(data, updates, reduction, slicePositions(data.dims, indices, 0)),
  ]),
];
