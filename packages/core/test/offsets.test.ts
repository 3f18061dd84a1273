import { expect, test } from "bun:test";
import { assignOffsets } from "@sardonyx/core/plugin";
import * as fc from "fast-check";

const ALIGNMENT = 64;

const lifetimes = fc
  .array(fc.tuple(fc.nat(8), fc.nat(20), fc.nat(6)), { maxLength: 40, size: "max" })
  .map((rows) =>
    rows.map(([units, first, span]) => ({ bytes: units * ALIGNMENT, first, last: first + span })),
  )
  .map((blocks) => blocks.sort((a, b) => a.first - b.first));

test("blocks that are alive together never overlap, and all are aligned within the arena", () => {
  fc.assert(
    fc.property(lifetimes, (blocks) => {
      const { offsets, bytes } = assignOffsets(blocks);
      const placed = blocks.map((block, index) => ({
        ...block,
        start: offsets[index],
        end: offsets[index] + block.bytes,
      }));
      const clash = (a, b) =>
        a !== b && a.first <= b.last && b.first <= a.last && a.start < b.end && b.start < a.end;
      expect(placed.filter((a) => placed.some((b) => clash(a, b)))).toEqual([]);
      expect(offsets.filter((offset) => offset < 0 || offset % ALIGNMENT !== 0)).toEqual([]);
      expect(bytes).toBe(Math.max(0, ...placed.map(({ end }) => end)));
      expect(bytes).toBeLessThanOrEqual(blocks.reduce((sum, block) => sum + block.bytes, 0));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a chain of any length takes two blocks", () => {
  const chain = Array.from({ length: 100 }, (_, step) => ({
    bytes: 64,
    first: step,
    last: step + 1,
  }));
  expect(assignOffsets(chain).bytes).toBe(128);
});

test("a block takes the smallest gap that fits", () => {
  const block = (bytes, first, last) => ({ bytes, first, last });
  const blocks = [
    block(30, 0, 0),
    block(1, 0, 1),
    block(10, 0, 0),
    block(1, 0, 1),
    block(10, 1, 1),
    block(30, 1, 1),
  ];
  expect(assignOffsets(blocks)).toEqual({ offsets: [0, 30, 31, 41, 31, 0], bytes: 42 });
});
