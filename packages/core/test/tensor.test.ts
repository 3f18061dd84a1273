import { describe, expect, test } from "bun:test";
import { runInNewContext } from "node:vm";
import { SardonyxError, Tensor } from "@sardonyx/core";
import {
  bytesOf,
  copyOf,
  DATA_TYPES,
  elementsOf,
  fromBytes,
  generate,
  newElements,
} from "@sardonyx/core/plugin";

/** For each type, its array and the length of one that holds six elements. */
const STORAGE = {
  float32: [Float32Array, 6],
  float64: [Float64Array, 6],
  float16: [Float16Array, 6],
  bfloat16: [Uint16Array, 6],
  int8: [Int8Array, 6],
  int16: [Int16Array, 6],
  int32: [Int32Array, 6],
  int64: [BigInt64Array, 6],
  uint8: [Uint8Array, 6],
  uint16: [Uint16Array, 6],
  uint32: [Uint32Array, 6],
  uint64: [BigUint64Array, 6],
  bool: [Uint8Array, 6],
  float8e4m3fn: [Uint8Array, 6],
  float8e4m3fnuz: [Uint8Array, 6],
  float8e5m2: [Uint8Array, 6],
  float8e5m2fnuz: [Uint8Array, 6],
  float8e8m0: [Uint8Array, 6],
  float4e2m1: [Uint8Array, 3],
  int4: [Uint8Array, 3],
  uint4: [Uint8Array, 3],
  int2: [Uint8Array, 2],
  uint2: [Uint8Array, 2],
};

test("every data type is covered below", () => {
  expect([...Object.keys(STORAGE), "string"].sort()).toEqual(Object.keys(DATA_TYPES).sort());
});

describe.each(Object.entries(STORAGE))("%s", (type, [Storage, length]) => {
  test("keeps the array that it is given", () => {
    const data = new Storage(length);
    const tensor = new Tensor(type, data, [2, 3]);
    expect(tensor).toMatchObject({ type, dims: [2, 3], size: 6 });
    expect(tensor.data).toBe(data);
    expect(tensor.reshape([6, 1]).data).toBe(data);
  });

  test("may be a scalar, or empty", () => {
    expect(new Tensor(type, new Storage(1), []).size).toBe(1);
    expect(new Tensor(type, new Storage(0), [3, 0]).size).toBe(0);
  });

  test("refuses an array of another length or kind", () => {
    expect(() => new Tensor(type, new Storage(length + 1), [2, 3])).toThrow(
      `need data of length ${length}`,
    );
    const Other = Storage === Int32Array ? Uint32Array : Int32Array;
    expect(() => new Tensor(type, new Other(length), [2, 3])).toThrow(
      `for type ${type}, not ${Other.name}`,
    );
  });

  test("is read from bytes at any alignment, and copied", () => {
    const bytes = Uint8Array.from(
      { length: 1 + length * Storage.BYTES_PER_ELEMENT },
      (_, index) => index,
    ).subarray(1);
    const tensor = fromBytes(type, bytes, [2, 3]);
    const copy = copyOf(tensor);
    expect(bytesOf(copy)).toEqual(bytes);
    expect(copy.data.buffer).not.toBe(tensor.data.buffer);
  });
});

test.each([
  ["float32", [0.1, 2], Float32Array.of(0.1, 2)],
  ["int64", [1, 2n ** 63n - 1n], BigInt64Array.of(1n, 2n ** 63n - 1n)],
  ["bool", [true, false, 7], Uint8Array.of(1, 0, 1)],
  ["float16", [0.1, 65504], Float16Array.of(0.1, 65504)],
  ["bfloat16", [1, -2], Uint16Array.of(0x3f80, 0xc000)],
  ["string", ["a", ""], ["a", ""]],
])("%s takes plain values, and is a vector without dims", (type, values, data) => {
  expect({ ...new Tensor(type, values) }).toEqual({
    type,
    data,
    dims: [values.length],
    size: values.length,
  });
});

test.each([
  ["float32", new Float32Array(2)],
  ["uint8", new Uint8ClampedArray(2)],
  ["int64", new BigInt64Array(2)],
  ["bool", [true, false]],
  ["string", ["a", "b"]],
])("%s can be told from the data", (type, data) => {
  expect(new Tensor(data, [1, 2])).toMatchObject({ type, dims: [1, 2] });
});

test("float16 takes bit patterns", () => {
  expect(new Tensor("float16", Uint16Array.of(0x3c00, 0xc000)).data).toEqual(
    Float16Array.of(1, -2),
  );
});

test("packed types hold their first element in the lowest bits", () => {
  const values = [-8, 7, -1];
  const tensor = generate("int4", [3], (index) => values[index]);
  expect(tensor.data).toEqual(Uint8Array.of(0x78, 0x0f));
  expect([...elementsOf(tensor)]).toEqual(values);
  expect([...elementsOf(new Tensor("uint2", Uint8Array.of(0b11100100, 1), [5]))]).toEqual([
    0, 1, 2, 3, 1,
  ]);
  expect([...elementsOf(new Tensor("int2", Uint8Array.of(0b11100100), [4]))]).toEqual([
    0, 1, -2, -1,
  ]);
});

test("an array of another realm is taken", () => {
  expect(new Tensor("float32", runInNewContext("Float32Array.of(1, 2)")).data).toEqual(
    Float32Array.of(1, 2),
  );
});

test("dims are copied", () => {
  const dims = [2];
  const tensor = new Tensor("int32", [1, 2], dims);
  dims[0] = 5;
  expect(tensor.dims).toEqual([2]);
});

test.each([
  ['type "float" is unknown. The types are float32,', ["float", [1]]],
  ['type "toString" is unknown', ["toString", [1]]],
  ["type cannot be told from this data", [[1, 2], [2]]],
  ["dims must be an array of whole numbers from 0 up, not [-1]", ["float32", [1], [-1]]],
  ["not [1.5]", ["float32", [1], [1.5]]],
  ["from 0 up, not 1", ["float32", [1], 1]],
  ["dims [2, 2] need data of length 4, not 3", ["float32", [1, 2, 3], [2, 2]]],
  ["a flat array of float32 values, but element 0 is array", ["float32", [[1], [2]]]],
  ["element 1 is string 2", ["int32", [1, "2"]]],
  ["element 0 is number 1.5", ["int64", [1.5]]],
  ["must be an array of strings", ["string", [1]]],
  ["must be Float32Array for type float32, not undefined", ["float32"]],
  ["must be a packed Uint8Array", ["float4e2m1", [1]]],
])("a mistake is explained: %s", (message, args) => {
  expect(() => new Tensor(...args)).toThrow(SardonyxError);
  expect(() => new Tensor(...args)).toThrow(message);
});

test.each(["float32", "string"])("a %s tensor that cannot be allocated names its size", (type) => {
  expect(() => newElements(type, 2 ** 50)).toThrow(
    `no room for a ${type} tensor of ${2 ** 50} elements`,
  );
});
