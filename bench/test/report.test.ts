import { expect, test } from "bun:test";
import { replaceMarked } from "../report/page.ts";
import { judge } from "../report/report.ts";
import { markdownTable } from "../report/table.ts";

test("a table aligns names on the left and figures on the right", () => {
  const rows = [
    ["Model", "Time"],
    ["resnet-50", "120 ms"],
    ["row", "-"],
  ];
  expect(markdownTable(rows).split("\n")).toEqual([
    "| Model     |   Time |",
    "| --------- | -----: |",
    "| resnet-50 | 120 ms |",
    "| row       |      - |",
  ]);
});

test("writing replaces only the marked part of a page", () => {
  const page = (second) =>
    `<!-- a -->\none\n<!-- end -->\nprose\n<!-- b -->\n${second}\n<!-- end -->\n`;
  expect(replaceMarked(page("old"), "b", "new $&")).toBe(page("new $&"));
  expect(replaceMarked(page("old"), "c", "new")).toBeUndefined();
});

test("a mark that lost its end does not swallow the next section", () => {
  expect(replaceMarked("<!-- a -->\nprose\n<!-- b -->\n<!-- end -->", "a", "new")).toBeUndefined();
});

test("a failed measurement never meets a target", () => {
  const outcomeOf = (value) => judge("small", value, (size) => !(size > 1), String).outcome;
  expect([0, 2, Number.NaN, undefined].map(outcomeOf)).toEqual([
    "met",
    "missed",
    "not measured",
    "not measured",
  ]);
});
