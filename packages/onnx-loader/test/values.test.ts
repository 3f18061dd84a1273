import { expect, test } from "bun:test";
import { Tensor } from "@sardonyx/core";
import { byteLengthOf, bytesOf, DATA_TYPES } from "@sardonyx/core/plugin";
import { decodeTensor, decodeValue } from "@sardonyx/onnx-loader";
import { external, message, packed, tensor, tensorWith } from "./onnx-writer.ts";
import { expectError, f32, i64 } from "./support.ts";

test.each(Object.keys(DATA_TYPES).filter((type) => type !== "string"))(
  "raw %s keeps its bytes",
  (type) => {
    const bytes = Uint8Array.from(
      { length: byteLengthOf(type, 15) },
      (_, index) => (type === "bool" ? 1 : index) & 63,
    );
    for (const name of ["", "a", "ab", "abc"]) {
      const decoded = decodeTensor(tensorWith(name, type, [3, 5], [9, "bytes", bytes]));
      expect([decoded.type, decoded.dims, bytesOf(decoded)]).toEqual([type, [3, 5], bytes]);
    }
  },
);

test.each([
  ["float32", 4, "float", [1.5, -0, Number.POSITIVE_INFINITY]],
  ["float64", 10, "double", [0.1, 1e300]],
  ["int8", 5, "int64", [-128, 127]],
  ["uint8", 5, "int64", [0, 255]],
  ["int16", 5, "int64", [-32768, 5]],
  ["uint16", 5, "int64", [65535]],
  ["int32", 5, "int64", [-(2 ** 31), 2 ** 31 - 1]],
  ["bool", 5, "int64", [0, 1, 256]],
  ["uint32", 11, "int64", [2 ** 32 - 1]],
  ["int64", 7, "int64", [-(2n ** 63n), 2n ** 53n + 1n]],
  ["uint64", 11, "int64", [2n ** 64n - 1n]],
])("%s comes from its typed field, packed or not", (type, field, kind, values) => {
  const [head, tail] = [values.slice(0, 1), values.slice(1)];
  const forms = [
    [packed(field, kind, values)],
    [[field, kind, values]],
    [packed(field, kind, head), [field, kind, tail]],
    [packed(field, kind, head), packed(field, kind, tail)],
  ];
  for (const fields of forms) {
    expect(decodeTensor(tensorWith("t", type, [values.length], ...fields))).toEqual(
      new Tensor(type, values),
    );
  }
});

test.each([
  ["float16", 2, [0x3c00, 0xc000], [0, 0x3c, 0, 0xc0]],
  ["bfloat16", 1, [0xbf80], [0x80, 0xbf]],
  ["float8e4m3fn", 2, [0x38, 0xff], [0x38, 0xff]],
  ["int4", 3, [0xf1, 0x07], [0xf1, 0x07]],
  ["uint2", 5, [0xe4, 0x01], [0xe4, 0x01]],
])("int32_data holds the bits of %s", (type, size, entries, bytes) => {
  expect([
    ...bytesOf(decodeTensor(tensorWith("t", type, [size], packed(5, "int64", entries)))),
  ]).toEqual(bytes);
});

test("strings are UTF-8, and keep a byte-order mark", () => {
  const words = new Tensor("string", ["", "naïve 😀", "\ufeffa"]);
  expect(decodeTensor(tensor("t", words))).toEqual(words);
});

test("scalars, empty tensors and odd booleans are ordinary", () => {
  expect(decodeTensor(tensor("t", f32([2], [])))).toEqual(f32([2], []));
  expect(decodeTensor(tensorWith("t", "int64", [0, 3]))).toEqual(i64([], [0, 3]));
  expect([
    ...decodeTensor(tensorWith("t", "bool", [2], [9, "bytes", Uint8Array.of(0, 255)])).data,
  ]).toEqual([0, 1]);
});

test.each([
  [
    tensorWith("w", "float32", [3], [9, "bytes", new Uint8Array(8)]),
    "INVALID_MODEL",
    "takes 12 bytes, but it has 8",
  ],
  [
    tensorWith("w", "float32", [2 ** 24, 2 ** 24], [4, "float", 1]),
    "INVALID_MODEL",
    "but it has 4",
  ],
  [tensorWith("w", "string", [2 ** 40]), "INVALID_MODEL", "strings, but it has 0"],
  [tensorWith("w", "float32", [-1]), "INVALID_MODEL", "impossible dims"],
  [tensorWith("w", "float32", [2 ** 40, 2 ** 40]), "INVALID_MODEL", "impossible dims"],
  [tensorWith("w", 14, [0]), "UNSUPPORTED_MODEL", "complex64"],
  [tensorWith("w", 99, [0]), "UNSUPPORTED_MODEL", "number 99"],
  [external("w", "float32", [1], { location: "w.bin" }), "UNSUPPORTED_MODEL", "another file"],
  [tensor("w", f32([1, 2])).subarray(0, -1), "INVALID_MODEL", "truncated"],
  [new Uint8Array(0), "INVALID_MODEL", "empty"],
  ["input_0.pb", "INVALID_ARGUMENT", "Uint8Array"],
])("a bad tensor is refused (%#)", (bytes, code, text) =>
  expectError(() => decodeTensor(bytes), code, text),
);

const sequence = (...items) => message([3, "bytes", items.map((item) => tensor("", item))]);

test("sequences and optionals", () => {
  const items = [f32([1]), f32([2, 3])];
  expect(decodeValue(tensor("", items[0]), "float32")).toEqual(items[0]);
  expect(decodeValue(sequence(...items), "sequence<float32>")).toEqual(items);
  expect(decodeValue(sequence(), "sequence<float32>")).toEqual([]);
  expect(decodeValue(message([1, "string", "none"]), "optional<float32>")).toBeNull();
  expect(decodeValue(message([3, "bytes", tensor("", items[0])]), "optional<float32>")).toEqual(
    items[0],
  );
  expect(
    decodeValue(message([5, "bytes", sequence(...items)]), "optional<sequence<float32>>"),
  ).toEqual(items);
});

test("maps hold plain scalars", async () => {
  const values = [5, "bytes", sequence(f32([0.5], []))];
  const byName = message([2, "int64", 8], [4, "string", "cat"], values);
  const byNumber = message([2, "int64", 7], [3, "int64", 3], values);
  expect(decodeValue(byName, "map<string,float32>")).toEqual(new Map([["cat", 0.5]]));
  expect(decodeValue(message([6, "bytes", byNumber]), "sequence<map<int64,float32>>")).toEqual([
    new Map([[3n, 0.5]]),
  ]);
  await expectError(
    () => decodeValue(message([2, "int64", 7], values), "map<int64,float32>"),
    "INVALID_MODEL",
    "0 keys",
  );
  await expectError(() => decodeValue(byName, "list"), "INVALID_ARGUMENT", '"list"');
});
