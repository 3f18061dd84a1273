import type { DataType } from "@sardonyx/core";
import { DATA_TYPES, isBigInteger } from "@sardonyx/core/plugin";

/** The least and the greatest value of a numeric type or of bool, as its array holds them. */
export function limitsOf(type: DataType): (number | bigint)[] {
  const { kind, bits } = DATA_TYPES[type];
  if (kind === "float") return [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  if (kind === "bool") return [0, 1];
  const count = 2n ** BigInt(bits);
  const limits = kind === "signed" ? [-count / 2n, count / 2n - 1n] : [0n, count - 1n];
  return isBigInteger(type) ? limits : limits.map(Number);
}
