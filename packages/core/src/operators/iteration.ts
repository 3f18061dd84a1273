// What Loop and Scan share. Their bodies give the values that are carried to the next step, and
// then the scan outputs.

import { check } from "../errors.ts";
import type { ValueInfo } from "../graph/graph.ts";
import type { Fact } from "../graph/typed-graph.ts";
import { type DataType, isDataType, type ValueType } from "../tensor/data-types.ts";
import { commonDims, type Dims } from "../tensor/dims.ts";
import { generate } from "../tensor/elements.ts";
import { withNewAxis } from "../tensor/parts.ts";
import type { Tensor } from "../tensor/tensor.ts";
import { plainTypeOf } from "./containers.ts";

/** What holds for each carried value both at first and after a step. */
export function carriedFacts(initial: readonly Fact[], results: readonly Fact[] = initial): Fact[] {
  return initial.map(({ type, dims }, index) => ({
    type,
    dims: commonDims([dims, results[index]?.dims]),
  }));
}

/** Checks the types of a body's results, which are those of the node's outputs. */
export function resultTypes(initial: readonly Fact[], results: readonly Fact[]): ValueType[] {
  const count = initial.length;
  check(
    results.length >= count,
    () => `it carries ${count} values, but its body gives back ${results.length}`,
  );
  return results.map(({ type }, index) => {
    if (index >= count) {
      check(isDataType(type), () => `a scan output must be a tensor, not ${type}`);
    } else {
      const first = initial[index].type;
      check(
        plainTypeOf(type) === plainTypeOf(first),
        () => `carried value ${index} starts as ${first}, but becomes ${type}`,
      );
    }
    return type;
  });
}

/** A scan output of no steps. Sizes that cannot be inferred are the declared ones, or else 0. */
export function emptyScanOutput(
  type: ValueType,
  inferred: Dims | undefined,
  declared: ValueInfo,
  axis: number,
): Tensor {
  const stated = declared.dims?.map((size) => (typeof size === "number" ? size : 0));
  const fallback = (at: number) => (stated && stated.length === inferred?.length ? stated[at] : 0);
  const dims = inferred?.map((size, at) => (Number.isNaN(size) ? fallback(at) : size)) ?? stated;
  return generate(type as DataType, dims ? withNewAxis(dims, axis, 0) : [0], () => 0);
}
