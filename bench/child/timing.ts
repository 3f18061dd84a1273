import { setTimeout as sleep } from "node:timers/promises";

const BLOCK_MILLISECONDS = 50;
/** Long enough for a runtime's threads to stop spinning before the next one's turn. */
const SETTLE_MILLISECONDS = 100;

export async function millisecondsOf(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Repeats a run for one block, and gives its mean time. */
export async function timeBlock(
  run: () => Promise<unknown>,
  block = BLOCK_MILLISECONDS,
): Promise<number> {
  let [total, count] = [0, 0];
  for (; total < block; count++) total += await millisecondsOf(run);
  return total / count;
}

/**
 * Gives each item a turn in every round, so that all meet the same noise. Returns each item's
 * times.
 */
export async function alternate<Item>(
  items: readonly Item[],
  turn: (item: Item) => Promise<number>,
  { rounds, threads }: { rounds: number; threads: number },
): Promise<number[][]> {
  const times = items.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, item] of items.entries()) {
      if (threads > 1) await sleep(SETTLE_MILLISECONDS);
      times[index].push(await turn(item));
    }
  }
  return times;
}
