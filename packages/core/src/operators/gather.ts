import { check } from "../errors.ts";
import { choice, int } from "../graph/attributes.ts";
import { ANY_TENSOR, INDEX, input, like, NUMERIC } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import type { Fact } from "../graph/typed-graph.ts";
import { type Dims, mayMatch, resolveAxis, resolveIndex, sizeOf } from "../tensor/dims.ts";
import { elementsOf, generate } from "../tensor/elements.ts";
import { checkShape } from "./operands.ts";

const inputs = [input("data", ANY_TENSOR), input("indices", INDEX)] as const;

export const Gather = defineOperator("Gather", {
  attributes: { axis: int(0) },
  inputs,
  shapes: ([{ dims }, indices], { axis }) => [
    dims.toSpliced(resolveAxis(axis, dims.length), 1, ...indices.dims),
  ],
  evaluate([data, indices], attributes, [dims]) {
    const axis = resolveAxis(attributes.axis, data.dims.length);
    const size = data.dims[axis];
    const picks = Array.from(elementsOf<number | bigint>(indices), (index) =>
      resolveIndex(index, size),
    );
    const sliceSize = sizeOf(data.dims, axis + 1);
    const source = elementsOf(data);
    const result = generate(data.type, dims, (index) => {
      const slice = Math.floor(index / sliceSize);
      const outer = Math.floor(slice / picks.length);
      return source[(outer * size + picks[slice % picks.length]) * sliceSize + (index % sliceSize)];
    });
    return [result];
  },
});

/** The dims of the elements that `indices` picks along one axis. */
function elementDims(data: Dims, indices: Dims, givenAxis: number): Dims {
  const picked = resolveAxis(givenAxis, data.length);
  check(indices.length === data.length, "data and indices must have the same rank");
  const isTooLarge = indices.some((size, axis) => axis !== picked && size > data[axis]);
  check(!isTooLarge, () => `indices must be no larger than data on every axis but ${picked}`);
  return indices;
}

/** The dims of the slices that `indices` picks, with the coordinates of one in each of its rows. */
function sliceDims(data: Dims, indices: Dims, batchRank: number): Dims | undefined {
  check(indices.length > 0, "indices must not be a scalar");
  const fits =
    batchRank === 0 || (batchRank > 0 && batchRank < Math.min(data.length, indices.length));
  check(
    fits,
    () => `batch_dims is ${batchRank}, but must be from 0 to below the ranks of data and indices`,
  );
  check(
    mayMatch(data.slice(0, batchRank), indices.slice(0, batchRank)),
    "data and indices differ on a batch axis",
  );
  const depth = indices[indices.length - 1];
  check(
    !(batchRank + depth > data.length),
    () => `indices has ${depth} coordinates, for which data lacks the axes`,
  );
  return Number.isNaN(depth)
    ? undefined
    : [...indices.slice(0, -1), ...data.slice(batchRank + depth)];
}

export const GatherElements = defineOperator("GatherElements", {
  attributes: { axis: int(0) },
  inputs,
  shapes: ([data, indices], { axis }) => [elementDims(data.dims, indices.dims, axis)],
});

export const GatherND = defineOperator("GatherND", {
  attributes: { batch_dims: int(0) },
  inputs,
  shapes: ([data, indices], { batch_dims }) => [sliceDims(data.dims, indices.dims, batch_dims)],
});

const reduction = choice(["none", "add", "mul", "max", "min"], "none");

/** Updates are applied in order, so without a reduction the last of several to one place stays. */
const scattering = {
  inputs: [...inputs, input("updates", like("data"))] as const,
  types([{ type }]: readonly [Fact, ...unknown[]], attributes: { reduction: string }) {
    const canReduce = [
      ...NUMERIC,
      "bool",
      ...(attributes.reduction === "mul" ? [] : ["string"]),
    ].includes(type);
    check(
      attributes.reduction === "none" || canReduce,
      () => `${type} has no reduction "${attributes.reduction}"`,
    );
    return [type];
  },
};

export const ScatterElements = defineOperator("ScatterElements", {
  attributes: { axis: int(0), reduction },
  ...scattering,
  shapes([data, indices, updates], { axis }) {
    checkShape(updates, elementDims(data.dims, indices.dims, axis), "updates");
    return [data.dims];
  },
});

export const ScatterND = defineOperator("ScatterND", {
  attributes: { reduction },
  ...scattering,
  shapes([data, indices, updates]) {
    const slices = sliceDims(data.dims, indices.dims, 0);
    if (slices) checkShape(updates, slices, "updates");
    return [data.dims];
  },
});
