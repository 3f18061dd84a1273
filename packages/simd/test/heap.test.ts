import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { Heap } from "../src/memory/heap.ts";
import { HostMemory } from "../src/memory/host-memory.ts";

const START = 128;

/** A heap on a memory that is replaced when it grows, as WebAssembly's is. */
function heapOf({ limit = Infinity, capacity = 2 ** 24 } = {}) {
  const host = {
    heapStart: 100,
    buffer: new ArrayBuffer(1024),
    grow(byteLength) {
      if (byteLength > capacity) return false;
      const grown = new Uint8Array(byteLength);
      grown.set(new Uint8Array(host.buffer));
      host.buffer = grown.buffer;
      return true;
    },
  };
  const memory = new HostMemory(host);
  return { host, heap: new Heap(memory, limit), memory };
}

const outOfMemory = (text) =>
  expect.objectContaining({ code: "OUT_OF_MEMORY", message: expect.stringContaining(text) });

test("allocations are whole cache lines, and an empty one has an address of its own", () => {
  const { heap } = heapOf();
  expect([0, 64, 65].map((bytes) => heap.allocate(bytes))).toEqual([
    { address: START, bytes: 64 },
    { address: START + 64, bytes: 64 },
    { address: START + 128, bytes: 128 },
  ]);
});

test("the smallest hole that fits is taken, and its rest stays free", () => {
  const { heap } = heapOf();
  const [large, , small] = [512, 64, 192, 64].map((bytes) => heap.allocate(bytes));
  heap.free(large);
  heap.free(small);
  expect([128, 64, 64].map((bytes) => heap.allocate(bytes).address)).toEqual([
    small.address,
    small.address + 128,
    large.address,
  ]);
});

test.each(["012", "021", "102", "120", "201", "210"])(
  "neighbours freed in the order %s become one hole",
  (order) => {
    const { heap } = heapOf();
    const allocations = [64, 64, 64, 64].map((bytes) => heap.allocate(bytes));
    for (const index of order) heap.free(allocations[index]);
    expect(heap.allocate(192).address).toBe(START);
  },
);

test("growing keeps the contents, and leaves room for a vector load past the end", () => {
  const { host, heap } = heapOf();
  heap.bytesAt(heap.allocate(3).address, 3).set([1, 2, 3]);
  const { address, bytes } = heap.allocate(10_000);
  expect(heap.words.buffer).toBe(host.buffer);
  expect([...heap.bytesAt(START, 3)]).toEqual([1, 2, 3]);
  expect(host.buffer.byteLength).toBeGreaterThanOrEqual(address + bytes + 64);
});

test("the limit counts what is in use, and a refusal changes nothing", () => {
  const { heap } = heapOf({ limit: 256 });
  const first = heap.allocate(192);
  expect(() => heap.allocate(128)).toThrow(outOfMemory("memoryLimit"));
  heap.free(first);
  expect(heap.allocate(256).address).toBe(START);
});

test("a host that cannot grow is an error, and the heap stays usable", () => {
  const { heap } = heapOf({ capacity: 4096 });
  expect(() => heap.allocate(4096)).toThrow(outOfMemory("smaller inputs"));
  expect(heap.allocate(2048).address).toBe(START);
});

test("a heap that is cleared gives back all that it held, once, and nothing of another's", () => {
  const { heap, memory } = heapOf();
  const other = new Heap(memory, Infinity);
  const shrunk = heap.allocate(256);
  heap.free(shrunk, 64);
  heap.allocateWeights(64);
  expect(other.allocate(128).address).toBe(START + 128);
  heap.clear();
  expect(other.allocate(128).address).toBe(START);
  heap.free({ address: START, bytes: 64 });
  expect(other.allocate(64).address).toBe(START + 256);
});

test("live allocations never overlap, and freeing all gives everything back", () => {
  const steps = fc.array(fc.record({ frees: fc.boolean(), amount: fc.nat(2000) }), {
    minLength: 40,
    maxLength: 80,
  });
  const holds = fc.property(steps, (list) => {
    const { heap } = heapOf();
    const live = [];
    for (const { frees, amount } of list) {
      if (frees && live.length > 0) heap.free(live.splice(amount % live.length, 1)[0]);
      else live.push(heap.allocate(amount));
      const sorted = live.toSorted((a, b) => a.address - b.address);
      expect(
        sorted.filter(({ address, bytes }, at) => address + bytes > sorted[at + 1]?.address),
      ).toEqual([]);
    }
    for (const allocation of live) heap.free(allocation);
    expect(heap.allocate(2 ** 18).address).toBe(START);
  });
  fc.assert(holds, { seed: 1 });
});
