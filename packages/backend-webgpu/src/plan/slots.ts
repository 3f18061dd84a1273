// A dispatch cannot both read and write one buffer, even in different places. So a plan has no
// arena, but a few scratch buffers, and storages whose lifetimes do not overlap take turns in each.

import type { Dispatch } from "./builder.ts";
import type { Storage } from "./view.ts";

export interface Slots {
  /** The bytes of each slot. */
  readonly sizes: readonly number[];
  readonly slotOf: ReadonlyMap<Storage, number>;
}

/** The smallest free slot that is large enough, or else the largest, which then grows. */
function bestFit(
  free: ReadonlySet<number>,
  sizes: readonly number[],
  bytes: number,
): number | undefined {
  const bySize = [...free].sort((a, b) => sizes[a] - sizes[b]);
  return bySize.find((slot) => sizes[slot] >= bytes) ?? bySize.at(-1);
}

export function assignSlots(
  dispatches: readonly Dispatch[],
  isScratch: (storage: Storage) => boolean,
): Slots {
  const lastUses = new Map<Storage, Dispatch>();
  for (const dispatch of dispatches) {
    for (const storage of dispatch.storages) lastUses.set(storage, dispatch);
  }

  const sizes: number[] = [];
  const slotOf = new Map<Storage, number>();
  const free = new Set<number>();
  for (const dispatch of dispatches) {
    const own = dispatch.storages.filter(isScratch);
    for (const storage of own) {
      if (slotOf.has(storage)) continue;
      const slot = bestFit(free, sizes, storage.bytes) ?? sizes.length;
      sizes[slot] = Math.max(sizes[slot] ?? 0, storage.bytes);
      free.delete(slot);
      slotOf.set(storage, slot);
    }
    for (const storage of own) {
      if (lastUses.get(storage) === dispatch) free.add(slotOf.get(storage) as number);
    }
  }
  return { sizes, slotOf };
}
