import { check } from "../errors.ts";
import { resolveAxis, resolveIndex, sizeOf } from "../tensor/dims.ts";
import { elementsOf, generate } from "../tensor/elements.ts";
import { int } from "./attributes.ts";
import { defineOperator } from "./define.ts";
import { ANY_TENSOR, INDEX, input } from "./inputs.ts";

const inputs = [input("data", ANY_TENSOR), input("indices", INDEX)] as const;

export const Gather = defineOperator("Gather", {
  attributes: { axis: int(0) },
  inputs,
  shapes: ([{ dims }, indices], { axis }) => [dims.toSpliced(resolveAxis(axis, dims.length), 1, ...indices.dims)],
  evaluate([data, indices], attributes, [dims]) {
    const axis = resolveAxis(attributes.axis, data.dims.length);
    const size = data.dims[axis];
    const picks = Array.from(elementsOf<number | bigint>(indices), (index) => resolveIndex(index, size));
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

export const GatherElements = defineOperator("GatherElements", {
  attributes: { axis: int(0) },
  inputs,
  shapes([data, indices], attributes) {
    const gathered = resolveAxis(attributes.axis, data.dims.length);
    check(indices.dims.length === data.dims.length, "data and indices must have the same rank");
    const isTooLarge = indices.dims.some((size, axis) => axis !== gathered && size > data.dims[axis]);
    check(!isTooLarge, () => `indices must be no larger than data on every axis but ${gathered}`);
    return [indices.dims];
  },
});
