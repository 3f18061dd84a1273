/** A piece of memory that is in use from one step to another, both included. */
interface Lifetime {
  readonly bytes: number;
  readonly first: number;
  readonly last: number;
}

/**
 * Places blocks in one arena, so that two share memory only if their lifetimes do not overlap. Each
 * takes the smallest gap that fits. The blocks come in order of their first step, and their sizes
 * keep whatever alignment is needed.
 */
export function assignOffsets(blocks: readonly Lifetime[]): { offsets: number[]; bytes: number } {
  const live: { start: number; end: number; last: number }[] = [];
  const offsets: number[] = [];
  let bytes = 0;
  for (const block of blocks) {
    // One pass drops the blocks that have ended, and measures the gaps between the others.
    let count = 0;
    let end = 0;
    let best = -1;
    let bestGap = Number.POSITIVE_INFINITY;
    for (let index = 0; index < live.length; index++) {
      const other = live[index];
      if (other.last < block.first) continue;
      const gap = other.start - end;
      if (gap >= block.bytes && gap < bestGap) {
        best = count;
        bestGap = gap;
      }
      live[count++] = other;
      end = other.end;
    }
    const position = best < 0 ? count : best;
    const start = position > 0 ? live[position - 1].end : 0;
    for (let index = count; index > position; index--) live[index] = live[index - 1];
    live[position] = { start, end: start + block.bytes, last: block.last };
    live.length = count + 1;
    bytes = Math.max(bytes, start + block.bytes);
    offsets.push(start);
  }
  return { offsets, bytes };
}
