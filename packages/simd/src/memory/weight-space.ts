// Where packed weights lie: in the heap, or in banks, if the host has those.

import { SardonyxError } from "@sardonyx/core";
import { formatBytes } from "@sardonyx/core/internal";
import type { Host } from "../host.ts";
import { type Block, SLOTS } from "../plan/view.ts";
import type { Heap } from "./heap.ts";

const ADDRESS_RANGE = 2 ** 32;

export function checkRoomForWeights(host: Host, heap: Heap, total: number): void {
  const refusal = (obstacle: string) =>
    new SardonyxError("OUT_OF_MEMORY", `The weights need ${formatBytes(total)}. ${obstacle}.`);
  if (!heap.exemptsWeights && total > heap.limit) {
    throw refusal(`Option "memoryLimit" allows ${formatBytes(heap.limit)}`);
  }
  if (!host.placeInBanks && total > ADDRESS_RANGE) {
    throw refusal("This backend's memory ends at 4 GiB");
  }
}

/**
 * Gives blocks their slots and bases for the rest of the session. They keep their order, which is
 * that of their use.
 */
export function placeWeights(host: Host, heap: Heap, blocks: readonly Block[]): void {
  const bytes = blocks.reduce((sum, block) => sum + block.bytes, 0);
  checkRoomForWeights(host, heap, heap.weightBytes + bytes);
  if (!host.placeInBanks?.(blocks)) {
    let base = heap.allocateWeights(bytes);
    for (const block of blocks) {
      block.slot = SLOTS.absolute;
      block.base = base;
      base += block.bytes;
    }
  }
  heap.weightBytes += bytes;
}
