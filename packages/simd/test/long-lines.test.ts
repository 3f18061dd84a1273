// Work that is too long for one tile is cut into parts or turns, which random models are too small
// to reach.
import { test } from "bun:test";
import { cast } from "@sardonyx/core/plugin";
import { floats, ints, noise, scalar } from "../../core/test/graphs.ts";
import { expectAgreement } from "./agreement.ts";

/** Whole numbers from 0 to `most`, so many of them tie. */
function wholes(dims, most, seed = 1) {
  const values = noise(dims, seed).data.map((value) => Math.round(((value + 2) * most) / 4));
  return floats(values, dims);
}

test.each([3, 17, 40_000, 65_537])(
  "TopK merges the best %d of a row's parts, the earlier of equals first",
  (k) =>
    expectAgreement(
      { x: wholes([65_537], 1000) },
      { constants: { k: ints([k]) }, nodes: ["y, places = TopK(x, k)"], outputs: ["y", "places"] },
    ),
);

test("LogSoftmax takes a very long row in passes", () =>
  expectAgreement({ x: noise([2 ** 21 + 3]) }, { nodes: ["y = LogSoftmax(x)"] }));

test("Unique counts across tiles", () =>
  expectAgreement(
    { x: wholes([40_000], 500) },
    {
      nodes: [["y, firsts, inverse, counts = Unique(x)", { sorted: 0 }]],
      outputs: ["y", "firsts", "inverse", "counts"],
    },
  ));

test("NonMaxSuppression goes on with each class in the next turn", () =>
  expectAgreement(
    { boxes: wholes([1, 6000, 4], 12), scores: wholes([1, 3, 6000], 100, 2) },
    {
      constants: { most: ints([6000]), overlap: floats([0.3]) },
      nodes: ["y = NonMaxSuppression(boxes, scores, most, overlap)"],
    },
  ));

test("ScatterElements keeps the last update across turns", () => {
  const dims = [1_100_000];
  return expectAgreement(
    { x: noise([100]), places: cast(wholes(dims, 99), "int32"), updates: noise(dims) },
    { nodes: ["y = ScatterElements(x, places, updates)"] },
  );
});

test.each([
  ["a prime", 331, 0],
  ["a prime, inversely", 331, 1],
  ["a multiple of a large prime", 2 * 167, 0],
  ["a length beyond the cache", 2 ** 15, 1],
])("DFT takes %s", (_, length, inverse) =>
  expectAgreement(
    { x: noise([2, length, 2]) },
    { constants: { axis: scalar(1, "int64") }, nodes: [["y = DFT(x, , axis)", { inverse }]] },
    { absolute: inverse ? 1e-6 : 1e-4, relative: 1e-5 },
  ),
);

test.each([
  ["float32", [2, 257], 0, 0],
  ["int64", [3, 257], 0, 0],
  ["float32", [3000, 50], 1, 1],
])("an exclusive CumSum of %s%j writes nothing beyond its own lines", (type, dims, axis, reverse) =>
  expectAgreement(
    { x: cast(wholes(dims, 9), type) },
    {
      constants: { axis: scalar(axis, "int64") },
      nodes: [["y = CumSum(x, axis)", { exclusive: 1, reverse }]],
    },
  ),
);
