import { check } from "../errors.ts";
import type { Fact, Value } from "../graph/typed-graph.ts";
import { itemTypeOf, type ValueType } from "../tensor/data-types.ts";
import { type Dims, differ, sizeOf } from "../tensor/dims.ts";
import { footprintOf } from "../tensor/memory.ts";
import { type HostValue, Tensor } from "../tensor/tensor.ts";

export function isSequence(type: ValueType): boolean {
  return type.startsWith("sequence<");
}

/** What an optional holds. Any other type is returned as it is. */
export function plainTypeOf(type: ValueType): ValueType {
  return type.startsWith("optional<") ? itemTypeOf(type) : type;
}

/** The type of a sequence's items. It checks that the value is one. */
export function itemTypeIn({ type }: Fact): ValueType {
  check(isSequence(type), () => `it needs a sequence, not ${type}`);
  return itemTypeOf(type);
}

/** The dims of every item of a sequence, where the node that makes it tells them. */
export function itemDimsIn(sequence: Value | undefined): Dims | undefined {
  const producer = sequence?.producer;
  return producer?.operator.itemDims?.(producer.inputs, producer.attributes);
}

/** Exporters write a scalar as a vector of one, too. */
export function checkSingle(
  value: { readonly dims: Dims | undefined } | undefined,
  name: string,
): void {
  check(!value?.dims || !differ(sizeOf(value.dims), 1), () => `${name} must have one element`);
}

/**
 * About what the objects behind one item of a list take, which for small tensors is far more than
 * their data.
 */
export const ITEM_OVERHEAD_BYTES = 512;

export function footprintOfItems(items: readonly HostValue[]): number {
  let bytes = items.length * ITEM_OVERHEAD_BYTES;
  for (const item of items) if (item instanceof Tensor) bytes += footprintOf(item);
  return bytes;
}
