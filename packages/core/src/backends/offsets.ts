/** A piece of memory that is in use from one step to another, both included. */
export interface Lifetime {
  readonly bytes: number;
  readonly first: number;
  readonly last: number;
}

/**
 * Places blocks in one arena, so that two share memory only if their lifetimes do not overlap. Each takes the smallest
 * gap that fits. The blocks come in order of their first step, and their sizes keep whatever alignment is needed.
 */
export function assignOffsets(blocks: readonly Lifetime[]): { offsets: number[]; bytes: number } {
  let live: { start: number; end: number; last: number }[] = [];
  let bytes = 0;
  const offsets = blocks.map((block) => {
    live = live.filter(({ last }) => last >= block.first);
    let best = { position: live.length, start: live.at(-1)?.end ?? 0, gap: Number.POSITIVE_INFINITY };
    for (let position = 0, start = 0; position < live.length; start = live[position++].end) {
      const gap = live[position].start - start;
      if (gap >= block.bytes && gap < best.gap) best = { position, start, gap };
    }
    live.splice(best.position, 0, { start: best.start, end: best.start + block.bytes, last: block.last });
    bytes = Math.max(bytes, best.start + block.bytes);
    return best.start;
  });
  return { offsets, bytes };
}
