import { expect, test } from "bun:test";
import { readCandidates } from "../src/model/outputs/detections.ts";

const INPUT = { width: 64, height: 32 };
/** At the strides 8, 16 and 32. */
const CELLS = 32 + 8 + 2;

/** Zeros, but for the given values by flat index. */
function output(name, dims, entries) {
  const values = new Float64Array(dims.reduce((size, axis) => size * axis));
  return { name, dims, values: Object.assign(values, entries) };
}

function read(...outputs) {
  return readCandidates(outputs, INPUT)?.found.map(({ box, ...rest }) => ({
    box: Array.from(box),
    ...rest,
  }));
}

const FOUND = [{ box: [16, 8, 32, 24], score: 0.75, label: 1 }];

test("corners in fractions, with a score for each class", () => {
  const boxes = output("boxes", [1, 2, 4], [0.25, 0.25, 0.5, 0.75]);
  expect(read(boxes, output("scores", [1, 2, 2], [0.1, 0.75, 0.1, 0.1]))).toEqual(FOUND);
});

test("one huge box does not turn fractions into pixels", () => {
  const boxes = output("boxes", [1, 2, 4], [0.25, 0.25, 0.5, 0.75, -9, -9, 9, 9]);
  expect(read(boxes, output("scores", [1, 2, 2], [0.1, 0.75, 0.3, 0.1]))[0]).toEqual(FOUND[0]);
});

test("the first class of a softmax is the background", () => {
  const boxes = output("boxes", [1, 2, 4], [0.25, 0.25, 0.5, 0.75]);
  expect(read(boxes, output("scores", [1, 2, 2], [0.25, 0.75, 0.9, 0.1]))).toEqual(FOUND);
});

test("corners in pixels, with one score and one label each", () => {
  const boxes = output("boxes", [1, 4], [16, 8, 32, 24]);
  expect(read(boxes, output("scores", [1], [0.75]), output("labels", [1], [1]))).toEqual(FOUND);
});

test("YOLO with a column for each cell", () => {
  const column = [24, 16, 16, 16, 0, 0.75].map((value, row) => [row * CELLS + 5, value]);
  expect(read(output("output0", [1, 6, CELLS], Object.fromEntries(column)))).toEqual(FOUND);
});

test("YOLO with a row for each anchor", () => {
  expect(read(output("output0", [1, 3 * CELLS, 7], [24, 16, 16, 16, 0.75, 0, 1]))).toEqual(FOUND);
});

test("the classes are counted, unless the model gives only each box's best", () => {
  const classesOf = (...outputs) => readCandidates(outputs, INPUT).classes;
  expect(classesOf(output("boxes", [1, 2, 4], []), output("scores", [1, 2, 3], []))).toBe(3);
  expect(classesOf(output("output0", [1, 6, CELLS], []))).toBe(2);
  expect(classesOf(output("output0", [1, 3 * CELLS, 7], []))).toBe(2);
  expect(
    classesOf(output("boxes", [1, 4], []), output("scores", [1], []), output("labels", [1], [])),
  ).toBeUndefined();
});

test("other outputs are not taken for boxes", () => {
  expect(read(output("features", [1, 6, CELLS + 1], []))).toBeUndefined();
  expect(read(output("boxes", [1, 2, 4], []), output("scores", [1, 2, 2], [-3]))).toBeUndefined();
});
