import type { Tolerance } from "@sardonyx/core/diff";
import type { Arguments, Flags } from "./arguments.ts";

export const TOLERANCE_FLAGS: Flags = {
  rtol: { value: "X", help: "Default 1e-3, but 4e-3 for float16 and 2^-6 for bfloat16" },
  atol: { value: "X", help: "Default 1e-7" },
  scale: { value: "X", help: "Default 1e-5" },
};

/** Only the terms that are given. */
export function readToleranceFlags(args: Arguments): Tolerance {
  const given = Object.keys(TOLERANCE_FLAGS).filter((flag) => args.has(flag));
  return Object.fromEntries(given.map((flag) => [flag, args.amount(flag)]));
}
