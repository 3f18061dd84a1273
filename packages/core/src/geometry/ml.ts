import { check } from "../errors.ts";
import { isFloat } from "../tensor/data-types.ts";
import type { Dims } from "../tensor/dims.ts";
import { Tensor } from "../tensor/tensor.ts";

/**
 * ai.onnx.ml has one attribute for each type that a list may have, such as `keys_strings` and
 * `keys_int64s`. This finds the one that is set, among those whose names contain `stem`. Exporters
 * may write the others as empty lists.
 */
export function findList(attributes: object, stem: string): Tensor | undefined {
  const given = Object.entries(attributes).filter(
    ([name, value]) => name.includes(stem) && value instanceof Tensor,
  );
  const filled = given.filter(([, list]) => list.size > 0);
  check(
    filled.length <= 1,
    () => `only one of ${filled.map(([name]) => name).join(" and ")} may be set`,
  );
  return (filled[0] ?? given[0])?.[1];
}

export function requiredList(attributes: object, stem: string): Tensor {
  const list = findList(attributes, stem);
  check(list, () => `it needs one of the "${stem}" attributes`);
  return list;
}

interface LabelDefaults {
  readonly default_float: number;
  readonly default_int64: bigint;
  readonly default_string: string;
  readonly default_tensor?: Tensor;
}

/** What LabelEncoder gives for a key that it lacks. */
export function defaultLabelOf(attributes: LabelDefaults): Tensor {
  const { default_float, default_int64, default_string, default_tensor } = attributes;
  const { type } = requiredList(attributes, "values");
  return (
    default_tensor ??
    new Tensor(type, [
      type === "string" ? default_string : isFloat(type) ? default_float : default_int64,
    ])
  );
}

/** The input of a model is a row of features for each sample, or one bare row. */
export function samplesOf(dims: Dims): { samples: number; features: number } {
  check(dims.length === 1 || dims.length === 2, "the input must have rank 1 or 2");
  return { samples: dims.length === 1 ? 1 : dims[0], features: dims[dims.length - 1] };
}

/** Makes a function of a node's attributes that does its work once for each node. */
export function oncePerNode<A extends object, R>(
  build: (attributes: A) => R,
): (attributes: A) => R {
  const results = new WeakMap<A, R>();
  return (attributes) => {
    if (!results.has(attributes)) results.set(attributes, build(attributes));
    return results.get(attributes) as R;
  };
}
