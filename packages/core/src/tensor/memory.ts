import { SardonyxError } from "../errors.ts";
import { DATA_TYPES, isDataType, type ValueType } from "./data-types.ts";
import { type Dims, sizeOf } from "./dims.ts";

const UNITS = ["bytes", "KiB", "MiB", "GiB", "TiB"];

export function formatBytes(bytes: number): string {
  const power = Math.max(Math.min(Math.floor(Math.log2(bytes) / 10), UNITS.length - 1), 0);
  return `${Number((bytes / 1024 ** power).toPrecision(4))} ${UNITS[power]}`;
}

/**
 * The bytes that a tensor takes while it is computed, when packed types are unpacked. 0 if its size
 * is unknown.
 */
export function footprintOf({
  type,
  dims,
}: {
  readonly type: ValueType;
  readonly dims: Dims | undefined;
}): number {
  if (!dims || !isDataType(type)) return 0;
  return sizeOf(dims) * Math.ceil(DATA_TYPES[type].bits / 8) || 0;
}

/** Called before an allocation. `blameNode` adds the node to its error. */
export function checkRoom(bytes: number, limit: number, describe: () => string): void {
  if (!(bytes > limit)) return;
  const problem = `${describe()} would need ${formatBytes(bytes)}, and the session's limit is ${formatBytes(limit)}`;
  throw new SardonyxError(
    "OUT_OF_MEMORY",
    `${problem}. Use smaller inputs, or raise the option "memoryLimit".`,
  );
}
