import { expect, test } from "bun:test";
import * as operators from "@sardonyx/core/operators";
import { ROWS } from "../operators/rows.ts";

const WITHOUT_ARITHMETIC = /Sequence|^Optional|^(If|Loop|Scan|Shape|Size)$/;

test("the sweep has a row for each of ONNX's numeric operators", () => {
  const swept = new Set(ROWS.map(({ operator }) => operator));
  const standard = Object.values(operators).filter(({ inputs, domain }) => inputs && !domain);
  const missing = standard
    .map(({ name }) => name)
    .filter((name) => !swept.has(name) && !WITHOUT_ARITHMETIC.test(name));
  expect(standard.length).toBeGreaterThan(150);
  expect(missing).toEqual([]);
});

test("each row of the sweep has a name of its own", () => {
  expect(new Set(ROWS.map(({ name }) => name)).size).toBe(ROWS.length);
});
