/** How a command divides into tiles. Costs are rough counts of float operations. */
export interface Work {
  readonly tiles: number;
  readonly cost: number;
  /** Bytes that each thread needs for itself. */
  readonly scratch?: number;
  /** Whether each tile must wait for the one before. */
  readonly isSerial?: boolean;
}

/** Large enough to hide the cost of taking a tile, and small enough to share out evenly. */
const TILE_COST = 400_000;

/**
 * About ten milliseconds. A tile cannot be interrupted, so work that is not divisible otherwise
 * goes in turns of this.
 */
export const TURN_COST = 400e6;

/** What moving one element through memory costs. */
export const ELEMENT_COST = 12;

/** Divides units of equal cost into tiles of `span` units, which is a multiple of `quantum`. */
export function divideWork(
  units: number,
  unitCost: number,
  quantum = 1,
): Work & { readonly span: number } {
  const span = Math.ceil(TILE_COST / Math.max(unitCost, 1) / quantum) * quantum;
  return { span, tiles: Math.ceil(units / span), cost: units * unitCost };
}

/** A scatter to random places misses the cache, and then takes up to this many times its cost. */
const MISS_FACTOR = 4;

/** For units that must be done in order. */
export function divideSerially(units: number, unitCost: number): Work & { readonly span: number } {
  const span = Math.ceil(TURN_COST / MISS_FACTOR / Math.max(unitCost, 1));
  return { span, tiles: Math.ceil(units / span), cost: units * unitCost, isSerial: true };
}

export function roundUp(value: number, multiple: number): number {
  return Math.ceil(value / multiple) * multiple;
}

/** The size of the fewest equal parts, of about `largest` at most, that cover `total`. */
export function evenPart(total: number, largest: number, quantum: number): number {
  return roundUp(total / Math.ceil(total / Math.max(largest, quantum)), quantum);
}
