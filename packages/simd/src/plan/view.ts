import type { DataType } from "@sardonyx/core";
import type { View as ViewOf } from "@sardonyx/core/internal";
import { DATA_TYPES, type Strided } from "@sardonyx/core/plugin";

/**
 * The entries of a frame's address table. The plan's inputs follow, and then its outputs. A
 * negative slot is one of the host's banks.
 */
export const SLOTS = {
  absolute: 0,
  arena: 1,
  tables: 2,
  firstInput: 3,
  unplaced: -(2 ** 31),
} as const;

/**
 * A piece of memory. One in the arena gets its `base` when the plan is finished, from the commands
 * that use it.
 */
export interface Block {
  slot: number;
  base: number;
  readonly bytes: number;
  first: number;
  last: number;
  /** Whether it is for a weight that has not been packed yet. */
  isPending: boolean;
}

export function newBlock(slot: number, base: number, bytes: number): Block {
  return { slot, base, bytes, first: -1, last: -1, isPending: false };
}

/**
 * A kernel that needs some layout, such as channels last, asks for a copy if its view does not have
 * it.
 */
export type View = ViewOf<Block>;

const WIDTHS = new Map(Object.entries(DATA_TYPES).map(([type, { bits }]) => [type, bits / 8]));

export function widthOf(type: DataType): number {
  return WIDTHS.get(type) as number;
}

export function hasConsecutiveRows({ dims, strides }: Strided): boolean {
  const last = dims.length - 1;
  return dims[last] === 1 || strides[last] === 1;
}
