// Where packed weights lie. An address is a slot and a 32-bit offset, so one memory ends at 4 GB. A host that has banks
// gives a large model's weights memories of their own, each under a slot, which leaves all of the heap to the runs.

import { SardonyxError } from "@sardonyx/core";
import { formatBytes } from "@sardonyx/core/internal";
import type { Host } from "../host.ts";
import { type Block, SLOTS } from "../plan/view.ts";
import { type Heap, SPARE_BYTES } from "./heap.ts";

const ADDRESS_RANGE = 2 ** 32;
/** Fewer weights than this stay in the heap, whose pages the next session can use again. */
const LEAST_BANKED_BYTES = 2 ** 28;
/** A bank is larger only to hold a single weight. */
const BANK_BYTES = 2 ** 30;

function bytesIn(blocks: readonly Block[]): number {
  return blocks.reduce((sum, { bytes }) => sum + bytes, 0);
}

/** The blocks keep their order, which is that of their use. */
function layOut(blocks: readonly Block[], slot: number, start: number): void {
  let base = start;
  for (const block of blocks) {
    block.slot = slot;
    block.base = base;
    base += block.bytes;
  }
}

function divideAmongBanks(blocks: readonly Block[]): Block[][] {
  const banks: Block[][] = [];
  let room = 0;
  for (const block of blocks) {
    if (block.bytes > room) {
      banks.push([]);
      room = BANK_BYTES;
    }
    banks[banks.length - 1].push(block);
    room -= block.bytes;
  }
  return banks;
}

function noRoom(bytes: number, obstacle: string): SardonyxError {
  return new SardonyxError("OUT_OF_MEMORY", `The weights need ${formatBytes(bytes)}, and ${obstacle}.`);
}

export function checkRoomForWeights(host: Host, heap: Heap, total: number): void {
  if (!heap.exemptsWeights && total > heap.limit) {
    throw noRoom(total, `option "memoryLimit" allows ${formatBytes(heap.limit)}`);
  }
  if (!host.addBank && total > ADDRESS_RANGE) {
    throw noRoom(total, "WebAssembly's memory ends at 4 GiB. Use the native backend, or a quantised model");
  }
}

/** Gives blocks their slots and bases for the rest of the session. */
export function placeWeights(host: Host, heap: Heap, blocks: readonly Block[]): void {
  const bytes = bytesIn(blocks);
  const total = heap.weightBytes + bytes;
  checkRoomForWeights(host, heap, total);
  if (!host.addBank || total < LEAST_BANKED_BYTES) {
    layOut(blocks, SLOTS.absolute, heap.allocateWeights(bytes));
    heap.weightBytes = total;
    return;
  }
  for (const bank of divideAmongBanks(blocks)) {
    const size = bytesIn(bank) + SPARE_BYTES;
    if (size >= ADDRESS_RANGE) throw noRoom(total, `one of them ${formatBytes(size)}, but a tensor ends at 4 GiB`);
    const slot = host.addBank(size);
    if (slot === undefined) throw noRoom(total, "the system has no room for them");
    layOut(bank, slot, 0);
    heap.weightBytes += bytesIn(bank);
  }
}
