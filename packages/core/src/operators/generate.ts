import { check } from "../errors.ts";
import { dataType, maybe, tensor } from "../graph/attributes.ts";
import { INDEX, input, like, NUMERIC, parameter } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import { isBigInteger } from "../tensor/data-types.ts";
import { differ, sizeOf, UNKNOWN, unknownDims } from "../tensor/dims.ts";
import { elementsOf, generate, numbersOf } from "../tensor/elements.ts";
import { Tensor } from "../tensor/tensor.ts";
import { Expand } from "./movement.ts";

export const ConstantOfShape = defineOperator("ConstantOfShape", {
  attributes: { value: maybe(tensor()) },
  inputs: [parameter(input("input", INDEX))],
  isAlwaysExpanded: true,
  types(_, { value }) {
    check(!value || value.size === 1, 'attribute "value" must have one element');
    return [value?.type ?? "float32"];
  },
  shapes: ([shape]) => [
    shape.constant ? numbersOf(shape.constant) : unknownDims(sizeOf(shape.dims)),
  ],
  expand(build, [shape], { value = new Tensor("float32", [0]) }) {
    return [build.op(Expand, [build.constant(value.reshape([])), shape])];
  },
});

function rangeLength(bounds: readonly Tensor[]): number {
  const [start, limit, delta] = bounds.map((bound) => elementsOf<number>(bound)[0]);
  check(Number(delta) !== 0, "delta must not be 0");
  // The subtraction comes first, so that it is exact for int64.
  const length = Math.max(Math.ceil(Number(limit - start) / Number(delta)), 0);
  check(Number.isFinite(length), "start, limit and delta must be finite");
  return length;
}

export const Range = defineOperator("Range", {
  attributes: { stash_type: dataType("float32") },
  inputs: [
    parameter(input("start", NUMERIC)),
    parameter(input("limit", like("start"))),
    parameter(input("delta", like("start"))),
  ],
  shapes(bounds) {
    check(
      !bounds.some(({ dims }) => differ(sizeOf(dims), 1)),
      "start, limit and delta must be scalars",
    );
    // The bit patterns of 16-bit floats are no numbers yet: they are widened after the first
    // analysis.
    const areNumbers = bounds.every(
      ({ constant }) => constant && !constant.type.endsWith("float16"),
    );
    return [[areNumbers ? rangeLength(bounds.map(({ constant }) => constant as Tensor)) : UNKNOWN]];
  },
  evaluate([start, , delta], _, [dims]) {
    const [first, step] = [start, delta].map((bound) => elementsOf<number>(bound)[0]);
    if (isBigInteger(start.type)) {
      return [generate(start.type, dims, (index) => BigInt(first) + BigInt(index) * BigInt(step))];
    }
    return [generate(start.type, dims, (index) => first + index * step)];
  },
});
