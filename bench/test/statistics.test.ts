import { expect, test } from "bun:test";
import { comparison } from "../sections/section.ts";
import { agreement } from "../sections/transformers.ts";
import { geometricMean, median, percentile } from "../statistics.ts";

test("the median sorts by value, and averages the middle two", () => {
  expect(median([10, 9, 100])).toBe(10);
  expect(median([4, 1, 3, 2])).toBe(2.5);
});

test("a percentile is one of the values", () => {
  const descending = Array.from({ length: 200 }, (_, index) => 200 - index);
  expect([percentile(descending, 99), percentile([3, 1], 99)]).toEqual([198, 3]);
});

test("the geometric mean treats a gain and a loss alike", () => {
  expect(geometricMean([4, 0.25])).toBeCloseTo(1);
});

test("a comparison pairs the rounds, and leaves a gap for a runtime that failed", () => {
  const { web, cells } = comparison({ sardonyx: [1, 5, 10], "onnxruntime-web": [2, 30, 20] });
  expect(web).toBe(2);
  expect(cells).toEqual(["5.00", "20.0", "-", "2.00x", "-"]);
});

test("words agree, or differ from a position on", () => {
  expect(agreement([7, 8, 9], [7, 8, 9])).toBe("same");
  expect(agreement([7, 8], [7, 8, 9])).toBe("differ from word 3");
  expect(agreement([7, 8, 9], [7, 1, 9])).toBe("differ from word 2");
});
