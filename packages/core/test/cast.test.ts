import { describe, expect, test } from "bun:test";
import { Tensor } from "@sardonyx/core";
import { cast, DATA_TYPES, elementsOf, generate } from "@sardonyx/core/plugin";
import * as fc from "fast-check";
import { floats, valuesOf } from "./graphs.ts";

const bitsOf = (values, type, rounding?) => [
  ...elementsOf(cast(new Tensor("float64", values), type, rounding)),
];
const everyPattern = (type) => generate(type, [2 ** DATA_TYPES[type].bits], (bits) => bits);

test.each([
  ["float32", [-1.9, 1.9, NaN, 3e9, -3e9], "int32", [-1, 1, 0, 2 ** 31 - 1, -(2 ** 31)]],
  ["float32", [-1, 5e9], "uint32", [0, 2 ** 32 - 1]],
  ["float64", [Infinity, -Infinity, 2 ** 62], "int64", [2n ** 63n - 1n, -(2n ** 63n), 2n ** 62n]],
  ["float64", [2 ** 64, -1], "uint64", [2n ** 64n - 1n, 0n]],
  ["float32", [0, -0, 0.1, NaN], "bool", [0, 0, 1, 1]],
  ["int32", [200, -129, 256], "int8", [-56, 127, 0]],
  ["int32", [-1], "uint64", [2n ** 64n - 1n]],
  ["int64", [2n ** 60n + 5n, -1n], "int32", [5, -1]],
  ["int64", [2n ** 40n, 0n], "bool", [1, 0]],
  // Through the nearest double it would be rounded twice, and down.
  ["int64", [2n ** 60n + 2n ** 36n + 1n], "float32", [2 ** 60 + 2 ** 37]],
  ["float32", [0.1, 1e10, -Infinity, NaN], "string", ["0.1", "10000000000", "-INF", "NaN"]],
  ["int64", [2n ** 63n - 1n], "string", ["9223372036854775807"]],
  ["string", [" 1e3", "+INF", "-inf", "NaN"], "float32", [1000, Infinity, -Infinity, NaN]],
  ["string", ["9007199254740993", "2.7"], "int64", [9007199254740993n, 2n]],
])("case %#, from %s", (from, values, to, expected) => {
  expect(valuesOf(cast(new Tensor(from, values), to))).toEqual(expected);
});

test.each(["", "twelve", "1,5"])("the string %p is not a number", (text) => {
  expect(() => cast(new Tensor("string", [text]), "float32")).toThrow(`"${text}" is not a number`);
});

test("every type casts to every other", () => {
  const ones = floats([1, 1, 1], [3, 1]);
  for (const from of Object.keys(DATA_TYPES)) {
    for (const to of Object.keys(DATA_TYPES)) {
      expect(cast(cast(cast(ones, from), to), "float32")).toEqual(ones);
    }
  }
});

test("float16 agrees with the host's Float16Array", () => {
  const all = everyPattern("float16");
  expect(valuesOf(cast(all, "float32"))).toEqual(valuesOf(all));
  fc.assert(
    fc.property(fc.oneof(fc.double(), fc.double({ min: 1e-8, max: 7e4 })), (value) => {
      expect(cast(new Tensor("float64", [value]), "float16").data[0]).toBe(Math.f16round(value));
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("bfloat16 is the top half of a float32", () => {
  const words = Uint32Array.from({ length: 2 ** 16 }, (_, bits) => bits << 16);
  expect(valuesOf(cast(everyPattern("bfloat16"), "float32"))).toEqual([
    ...new Float32Array(words.buffer),
  ]);
});

// The last column is what an overflow becomes without saturation.
describe.each([
  ["float16", 2 ** -24, 65504, Infinity],
  ["bfloat16", 2 ** -133, 255 * 2 ** 120, Infinity],
  ["float8e4m3fn", 2 ** -9, 448, NaN],
  ["float8e4m3fnuz", 2 ** -10, 240, NaN],
  ["float8e5m2", 2 ** -16, 57344, Infinity],
  ["float8e5m2fnuz", 2 ** -17, 57344, NaN],
  ["float4e2m1", 0.5, 6, 6],
])("%s", (type, smallest, largest, overflow) => {
  const decoded = valuesOf(cast(everyPattern(type), "float64"));
  const finite = decoded.slice(0, decoded.indexOf(largest) + 1);

  test("has its range", () => {
    expect(finite.slice(0, 2)).toEqual([0, smallest]);
    expect(decoded.filter((value) => value > largest && value < Infinity)).toEqual([]);
  });

  test("encodes each of its values as itself", () => {
    const encoded = bitsOf(decoded, type, { saturate: false });
    expect(encoded.map((bits) => decoded[bits])).toEqual(decoded);
  });

  test("rounds to the nearest, and a tie to even", () => {
    const between = (share) =>
      finite.slice(1).map((above, bits) => finite[bits] + (above - finite[bits]) * share);
    const lower = finite.slice(1).map((_, bits) => bits);
    expect(bitsOf(between(0.499), type)).toEqual(lower);
    expect(bitsOf(between(0.5), type)).toEqual(lower.map((bits) => bits + (bits % 2)));
    expect(bitsOf(between(0.501), type)).toEqual(lower.map((bits) => bits + 1));
  });

  test("overflows as ONNX says", () => {
    const saturated = type.startsWith("float8") ? largest : overflow;
    expect(decoded[bitsOf([-2 * largest], type)[0]]).toBe(-saturated);
    expect(decoded[bitsOf([2 * largest], type, { saturate: false })[0]]).toBe(overflow);
  });
});

test.each([
  ["up", [127, 128, 128, 126]],
  ["down", [127, 127, 127, 126]],
  ["nearest", [127, 127, 128, 126]],
])("float8e8m0 rounds %s", (round_mode, expected) => {
  expect(bitsOf([1, 1.25, 1.5, 0.5], "float8e8m0", { round_mode })).toEqual(expected);
});
