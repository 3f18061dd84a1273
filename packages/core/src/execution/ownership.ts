import { copyOf } from "../tensor/elements.ts";
import { type HostValue, Tensor } from "../tensor/tensor.ts";
import { type Live, type Pause, Resident, release } from "./resident.ts";

/** A value that shares no memory with any other. */
export function deepCopy(value: HostValue): HostValue {
  if (value instanceof Tensor) return copyOf(value);
  if (Array.isArray(value)) return value.map(deepCopy);
  if (value === null) return null;
  return new Map(
    [...value].map(([key, item]) => [key, typeof item === "object" ? deepCopy(item) : item]),
  );
}

export function prefetch(result: Live): void {
  if (result instanceof Resident) result.prefetch();
}

export function copyOutOne(result: Live, pause?: Pause): HostValue | Promise<HostValue> {
  return result instanceof Resident ? result.copyOut(pause) : deepCopy(result);
}

/** Turns a program's results into values that the caller owns, and releases them. */
export async function copyOut(results: readonly Live[]): Promise<HostValue[]> {
  try {
    results.forEach(prefetch);
    const owned: HostValue[] = [];
    for (const result of results) owned.push(await copyOutOne(result));
    return owned;
  } finally {
    for (const result of results) release(result);
  }
}
