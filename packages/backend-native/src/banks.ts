// An address is a slot and a 32-bit offset, so one memory ends at 4 GB. A large model's weights get
// memories of their own, each under a slot. That lifts the limit, and leaves all of the heap to the
// runs.

import { SardonyxError } from "@sardonyx/core";
import { formatBytes } from "@sardonyx/core/internal";

/** Fewer weights than this stay in the heap, whose pages the next session can use again. */
const LEAST_BANKED_BYTES = 2 ** 28;
/** A bank is larger only to hold a single weight. */
const BANK_BYTES = 2 ** 30;
/** Kernels load whole vectors, which may reach this far past the last weight. */
const SPARE_BYTES = 1024;
const ADDRESS_RANGE = 2 ** 32;

export interface Weight {
  readonly bytes: number;
  slot: number;
  base: number;
}

function bytesIn(weights: readonly Weight[]): number {
  return weights.reduce((sum, { bytes }) => sum + bytes, 0);
}

function divide(weights: readonly Weight[]): Weight[][] {
  const banks: Weight[][] = [];
  let room = -1;
  for (const weight of weights) {
    if (weight.bytes > room) {
      banks.push([]);
      room = BANK_BYTES;
    }
    banks[banks.length - 1].push(weight);
    room -= weight.bytes;
  }
  return banks;
}

/** `addBank` returns the index of a new bank, or -1. */
export function placeInBanks(
  weights: readonly Weight[],
  addBank: (byteLength: number) => number,
): boolean {
  const total = bytesIn(weights);
  if (total < LEAST_BANKED_BYTES) return false;
  const refusal = (obstacle: string) =>
    new SardonyxError("OUT_OF_MEMORY", `The weights need ${formatBytes(total)}, and ${obstacle}.`);
  for (const bank of divide(weights)) {
    const bytes = bytesIn(bank) + SPARE_BYTES;
    if (bytes >= ADDRESS_RANGE) {
      throw refusal(`one of them ${formatBytes(bytes)}, but a tensor ends at 4 GiB`);
    }
    const index = addBank(bytes);
    if (index < 0) throw refusal("the system has no room for them");
    let base = 0;
    for (const weight of bank) {
      weight.slot = -1 - index;
      weight.base = base;
      base += weight.bytes;
    }
  }
  return true;
}
