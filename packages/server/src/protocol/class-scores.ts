// The probabilities of a scikit-learn or LightGBM classifier, which ZipMap gives as one map for
// each row.

import { Tensor, type ValueInfo } from "@sardonyx/core";

const CLASS_SCORES = /^sequence<map<\w+,float32>>$/;

/** The output as the protocol carries it. */
export function asTensorInfo(output: ValueInfo): ValueInfo {
  return CLASS_SCORES.test(output.type ?? "")
    ? { name: output.name, type: "float32", dims: ["?", "?"] }
    : output;
}

/** The columns are in the order of the model's class labels. */
export function asTensor(result: unknown): Tensor {
  if (!Array.isArray(result)) return result as Tensor;
  const rows: readonly ReadonlyMap<unknown, number>[] = result;
  const scores = Float32Array.from(rows.flatMap((row) => [...row.values()]));
  return new Tensor("float32", scores, [rows.length, rows[0]?.size ?? 0]);
}
