import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { cast } from "@sardonyx/core/plugin";
import { Tensor } from "sardonyx";
import { decodeNpy, encodeNpy } from "../src/cli/npy.ts";
import { inPackage } from "./helpers/cli.ts";

const fixture = (name) => new Uint8Array(readFileSync(inPackage(`test/fixtures/${name}.npy`)));
const counted = [...Array(24).keys()];

function npy(descr, shape, hex, version = 1) {
  const header = `{'descr': ${descr}, 'fortran_order': False, 'shape': ${shape}, }\n`;
  const length = version === 1 ? [header.length, 0] : [header.length, 0, 0, 0];
  const parts = [
    Buffer.from("\x93NUMPY", "latin1"),
    Buffer.from([version, 0, ...length]),
    Buffer.from(header),
  ];
  return new Uint8Array(Buffer.concat([...parts, Buffer.from(hex, "hex")]));
}

test("reads NumPy's own files", () => {
  expect(decodeNpy(fixture("fortran-big-endian"))).toEqual(new Tensor("int16", counted, [2, 3, 4]));
  expect(decodeNpy(fixture("strings"))).toEqual(new Tensor("string", ["a", "", "é🙂"]));
});

test("writes the same bytes as NumPy", () => {
  expect(encodeNpy(new Tensor("float32", counted, [2, 3, 4]))).toEqual(fixture("float32"));
  expect(encodeNpy(new Tensor("string", ["a", "", "é🙂"]))).toEqual(fixture("strings"));
});

test.each([
  ["|b1", "01", "bool", true],
  ["|i1", "fe", "int8", -2],
  ["|u1", "fe", "uint8", 254],
  ["<i2", "feff", "int16", -2],
  [">u2", "0102", "uint16", 258],
  [">i4", "fffffffe", "int32", -2],
  ["<u4", "feffffff", "uint32", 2 ** 32 - 2],
  [">i8", "7fffffffffffffff", "int64", 2n ** 63n - 1n],
  ["<u8", "feffffffffffffff", "uint64", 2n ** 64n - 2n],
  [">f2", "3e00", "float16", 1.5],
  [">f4", "3fc00000", "float32", 1.5],
  [">f8", "3ff8000000000000", "float64", 1.5],
  ["|S3", "c3a900", "string", "é"],
  [">U2", "0001f64200000000", "string", "🙂"],
])("reads and writes %s, in every format version", (dtype, hex, type, value) => {
  const expected = new Tensor(type, [value], []);
  for (const version of [1, 2, 3]) {
    expect(decodeNpy(npy(`'${dtype}'`, "()", hex, version))).toEqual(expected);
  }
  expect(decodeNpy(encodeNpy(expected))).toEqual(expected);
});

test("keeps the dims of an empty array, also as Python 2 wrote them", () => {
  expect(decodeNpy(npy("'<f4'", "(0L, 3L)", "")).dims).toEqual([0, 3]);
});

test.each([
  ["bfloat16", "float32"],
  ["float8e5m2", "float32"],
  ["int4", "int8"],
])("writes %s as %s", (type, wider) => {
  const values = new Tensor(wider, [-3, 0, 7]);
  expect(decodeNpy(encodeNpy(cast(values, type)))).toEqual(values);
});

test.each([
  [npy("'<c8'", "(1,)", "00".repeat(8)), 'dtype "<c8" cannot be read'],
  [npy("'|O'", "(1,)", "80"), 'dtype "|O" cannot be read'],
  [npy("[('a', '<f4')]", "(1,)", "00000000"), "[('a', '<f4')]\" cannot be read"],
  [npy("'<f4'", "(9999999999,)", "00"), "It has 1 bytes of data"],
  [npy("'<f4'", "(-1,)", ""), 'no valid "shape"'],
  [npy("'<f4'", "()", "00000000", 4), "format 4"],
  [new Uint8Array(3), "not a .npy file"],
])("refuses file %#", (bytes, message) => expect(() => decodeNpy(bytes)).toThrow(message));
