import { check } from "../errors.ts";
import { type Dims, differ, formatDims, mayMatch } from "../tensor/dims.ts";

/**
 * The dims `[batch, heads, length, size]` of a tensor that has them already, or that is
 * `[batch, length, heads * size]`.
 */
export function headDims(dims: Dims, heads: number | undefined, name: string): Dims {
  check(dims.length === 3 || dims.length === 4, () => `${name} must have 3 or 4 axes`);
  if (dims.length === 4) {
    check(!(heads && differ(dims[1], heads)), () => `${name} must have ${heads} heads`);
    return dims;
  }
  check(
    heads && heads > 0 && !(dims[2] % heads),
    () => `the number of heads must divide the last size of ${name}`,
  );
  return [dims[0], heads, dims[1], dims[2] / heads];
}

export interface AttentionGeometry {
  /** `[batch, query heads, queries, keys]`. */
  readonly scores: Dims;
  /** The keys and values, with the past ones in front. */
  readonly keys: Dims;
  readonly values: Dims;
  /** The result with its heads apart, and with them side by side. */
  readonly output: Dims;
  readonly merged: Dims;
}

/** Every operand is `[batch, heads, length, size]`. */
export function attentionGeometry(
  q: Dims,
  k: Dims,
  v: Dims,
  pastKeys?: Dims,
  pastValues?: Dims,
): AttentionGeometry {
  const [batch, heads, queries, size] = q;
  const checkFits = (dims: Dims, needed: Dims, name: string) =>
    check(
      mayMatch(dims, needed),
      () => `the ${name} are ${formatDims(dims)} by head, not ${formatDims(needed)}`,
    );
  checkFits(k, [batch, k[1], k[2], size], "keys");
  checkFits(v, [batch, k[1], k[2], v[3]], "values");
  check(k[1] !== 0 && !(heads % k[1]), "the query heads must be a multiple of the key heads");
  check(!pastKeys === !pastValues, "past keys and values must be given together");
  const past = pastKeys?.[2] ?? 0;
  if (pastKeys) checkFits(pastKeys, k.with(2, past), "past keys");
  if (pastValues) checkFits(pastValues, v.with(2, past), "past values");
  const total = past + k[2];
  return {
    scores: [batch, heads, queries, total],
    keys: k.with(2, total),
    values: v.with(2, total),
    output: [batch, heads, queries, v[3]],
    merged: [batch, queries, heads * v[3]],
  };
}
