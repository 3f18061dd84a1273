import Long from "long";

/**
 * A deep copy of a message. It shares byte arrays, which nothing changes in place, so it costs
 * little.
 */
export function clone<T>(value: T): T {
  if (
    typeof value !== "object" ||
    value === null ||
    ArrayBuffer.isView(value) ||
    Long.isLong(value)
  ) {
    return value;
  }
  if (Array.isArray(value)) return value.map(clone) as T;
  const copy = Object.create(Object.getPrototypeOf(value));
  // `$unknowns` is not enumerable.
  for (const key of Object.getOwnPropertyNames(value)) copy[key] = clone(value[key as keyof T]);
  return copy;
}
