import { expect, test } from "bun:test";
import { valuesOf } from "@sardonyx/core/plugin";
import { parseValues } from "../src/model/values.ts";

test.each([
  ["int64", [], "9007199254740993", [9007199254740993n]],
  ["int32", [2, 2], "[480, -640]", [480, -640, 480, -640]],
  ["float16", [2], "0.5 1e1", [0.5, 10]],
  ["bool", [2], "true, 0", [1, 0]],
  ["string", [1], "one, two", ["one, two"]],
])("%s%j is read from %p", (type, dims, text, values) => {
  const tensor = parseValues("x", type, dims, text);
  expect([tensor.type, tensor.dims, [...valuesOf(tensor)]]).toEqual([type, dims, values]);
});

test.each([
  ["uint8", "256", "whole numbers from 0 to 255"],
  ["int64", "1.5", "whole numbers"],
  ["float32", "half", 'numbers, not "half"'],
  ["bool", "2", "true or false"],
  ["float32", "1, 2", "holds 3 values, not 2"],
  ["float32", ",", "holds 3 values, not 0"],
])("%s refuses %p", (type, text, message) => {
  expect(() => parseValues("x", type, [3], text)).toThrow(message);
});
