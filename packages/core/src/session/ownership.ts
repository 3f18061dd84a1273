import { copyOf } from "../tensor/elements.ts";
import { type HostValue, Tensor } from "../tensor/tensor.ts";

/** A value that shares no memory with any other. Tensors in `unshared` are taken out of it and not copied. */
export function takeOwnership(value: HostValue, unshared?: WeakSet<Tensor>): HostValue {
  if (value instanceof Tensor) return unshared?.delete(value) ? value : copyOf(value);
  if (Array.isArray(value)) return value.map((item) => takeOwnership(item, unshared));
  if (value === null) return null;
  return new Map(
    [...value].map(([key, item]) => [key, typeof item === "object" ? takeOwnership(item, unshared) : item]),
  );
}
