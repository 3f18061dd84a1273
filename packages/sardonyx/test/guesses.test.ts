import { expect, test } from "bun:test";
import { likelySize } from "../src/guesses.ts";

test.each([
  { what: "a picture", dims: ["batch", 3, "height", "width"], sizes: [1, 3, 224, 224] },
  { what: "a picture with channels last", dims: ["?", "?", "?", 1], sizes: [1, 224, 224, 1] },
  { what: "a picture without a batch", dims: ["height", "width", 3], sizes: [224, 224, 3] },
  { what: "points in space", dims: ["batch", "points", 3], sizes: [1, 16, 3] },
  { what: "a signal", dims: [1, "channels", "samples"], sizes: [1, 16, 16] },
  { what: "a cache", dims: ["batch", 3, "past_length", 64], sizes: [1, 3, 0, 64] },
])("the likely sizes of $what", ({ dims, sizes }) => {
  expect(
    dims.map((size, axis) => (typeof size === "number" ? size : likelySize(dims, axis))),
  ).toEqual(sizes);
});
