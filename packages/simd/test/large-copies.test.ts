// A large tensor goes in and out in pieces, with pauses in which anything else may run.
import { describe, expect, test } from "bun:test";
import { InferenceSession, registerBackend, Tensor } from "@sardonyx/core";
import { promiseUnchanging } from "@sardonyx/core/internal";
import { byteLengthOf, bytesOf, fromBytes } from "@sardonyx/core/plugin";
import { floats, graph, ints } from "../../core/test/graphs.ts";
import { BUILDS } from "./hosts.ts";

const MIB = 2 ** 20;
const NEGATE = { inputs: ["x: float32[?]"], nodes: ["y = Neg(x)"] };

/** Nine pieces and a part of a tenth. No two are alike. */
function large(type) {
  const size = (9 * MIB + 24) / (byteLengthOf(type, 8) / 8);
  const bytes = new Uint8Array(byteLengthOf(type, size)).map((_, index) => index % 61);
  return fromBytes(type, bytes, [size]);
}

const isSame = (a, b) => a.type === b.type && Buffer.compare(bytesOf(a), bytesOf(b)) === 0;
const backends = BUILDS.filter(({ missing }) => !missing).map(({ backend }) => backend);

describe.each(backends.map((backend) => [backend.name, backend]))("%s", (_, backend) => {
  const start = (memoryLimit) => backend.start({ threads: 1, memoryLimit });

  /** A session, and the names of the device's copying methods as they are called. */
  async function openWatched(parts = NEGATE, memoryLimit?) {
    const calls = [];
    const watched = {
      ...backend,
      name: `watched-${backend.name}`,
      async start(options) {
        const device = await backend.start(options);
        for (const name of ["upload", "uploadInPieces", "download", "downloadInPieces", "resize"]) {
          const method = device[name];
          device[name] = (...args) => {
            calls.push(name);
            return method(...args);
          };
        }
        return device;
      },
    };
    registerBackend(watched);
    const session = await InferenceSession.create(graph(parts), {
      backends: [watched.name],
      memoryLimit,
    });
    return { session, calls };
  }

  const negated = ({ data }) =>
    new Tensor(
      "float32",
      data.map((value) => -value),
    );

  test.each(["float32", "float16", "int64", "uint8", "int4"])(
    "keeps every byte of %s, though the memory grows in each pause",
    async (type) => {
      const device = await start(Infinity);
      let pauses = 0;
      async function pause() {
        pauses++;
        device.upload(new Tensor("uint8", new Uint8Array(4 * MIB)));
      }
      const tensor = large(type);
      const buffer = await device.uploadInPieces(tensor, pause);
      expect(isSame(await device.downloadInPieces(buffer, pause), tensor)).toBe(true);
      expect(pauses).toBe(20);
      await device.release();
    },
  );

  test("frees an upload that is cancelled", async () => {
    const device = await start(12 * MIB);
    const cancel = () => Promise.reject(new Error("cancelled"));
    const tensor = large("float32");
    await expect(device.uploadInPieces(tensor, cancel)).rejects.toThrow("cancelled");
    expect(isSame(device.download(device.upload(tensor)), tensor)).toBe(true);
    await device.release();
  });

  test("copies an unchanging feed only in pieces", async () => {
    const { session, calls } = await openWatched();
    const x = large("float32");
    promiseUnchanging(x);
    expect(isSame((await session.run({ x })).y, negated(x))).toBe(true);
    expect(calls).toEqual(["uploadInPieces", "downloadInPieces"]);
    await session.release();
  });

  test("makes no cache of an unchanging past", async () => {
    const { session, calls } = await openWatched({
      inputs: ["past: float32[1, 2, p, 2]", "next: float32[1, 2, s, 2]"],
      nodes: [["y = Concat(past, next)", { axis: 2 }]],
    });
    const past = floats([1, 2, 3, 4], [1, 2, 1, 2]);
    promiseUnchanging(past);
    const { y } = await session.run({ past, next: floats([5, 6, 7, 8], [1, 2, 1, 2]) });
    expect([...y.data]).toEqual([1, 2, 5, 6, 3, 4, 7, 8]);
    expect(calls).not.toContain("resize");
    await session.release();
  });

  test("frees a feed after its last use, be it unchanging or queued", async () => {
    const twoStages = {
      inputs: ["x: float32[?]", "size: int64[1]"],
      nodes: [
        "most = ReduceMax(x)",
        ["one = Cast(most)", { to: 7 }],
        "shape = Mul(one, size)",
        "y = Expand(most, shape)",
      ],
    };
    const { session } = await openWatched(twoStages, 16 * MIB);
    const ones = () => new Tensor("float32", new Float32Array(3 * MIB).fill(1));
    const feeds = [ones(), ones()];
    promiseUnchanging(feeds[0]);
    const runs = feeds.map((x) => session.run({ x, size: ints([x.size]) }));
    for (const { y } of await Promise.all(runs)) expect(isSame(y, feeds[0])).toBe(true);
    await session.release();
  });

  test("returns an unchanging feed as a copy", async () => {
    const { session } = await openWatched({
      ...NEGATE,
      nodes: ["y = Neg(x)", "same = Identity(x)"],
      outputs: ["y", "same"],
    });
    const x = floats([1, 2]);
    promiseUnchanging(x);
    (await session.run({ x })).same.data.fill(0);
    expect([...x.data]).toEqual([1, 2]);
    await session.release();
  });

  test("reads any other feed as it was at the call", async () => {
    const { session } = await openWatched();
    const x = large("float32");
    const expected = negated(x);
    const runs = [session.run({ x }), session.run({ x })];
    x.data.fill(7);
    for (const { y } of await Promise.all(runs)) expect(isSame(y, expected)).toBe(true);
    await session.release();
  });
});
