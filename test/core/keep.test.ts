// Outputs that stay in a backend, on every kind of backend.
import { describe, expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { createWasmBackend } from "@sardonyx/backend-wasm";
import { DeviceTensor } from "@sardonyx/core";
import { createRemoteBackend, failureOf, floats, ints, open } from "../helpers/sessions.ts";

const LINEUPS = {
  cpu: () => [cpuBackend],
  wasm: () => [createWasmBackend({ name: "own-wasm" })],
  remote: () => [createRemoteBackend()],
  "remote and cpu": () => [createRemoteBackend({ lacks: ["Gather"] }), cpuBackend],
};

const COUNTER = {
  inputs: ["state: float32[n]", "step: float32[1]", "index: int64[1]"],
  nodes: ["next = Add(state, step)", "picked = Gather(next, index)"],
  outputs: ["next", "picked"],
};
const KEEP = { keep: ["next"] };
const feeds = (state, step = 1, index = 0) => ({
  state,
  step: floats([step]),
  index: ints([index]),
});

describe.each(Object.entries(LINEUPS))("on %s", (_, backends) => {
  async function started() {
    const lineup = backends();
    const session = await open(COUNTER, lineup);
    const { next } = await session.run(feeds(floats([0, 10])), KEEP);
    return { session, kept: next, backend: lineup[0].name };
  }

  test("a kept output says what it is, and downloads as a copy each time", async () => {
    const { kept, backend } = await started();
    expect(kept).toBeInstanceOf(DeviceTensor);
    expect({ ...kept }).toEqual({ type: "float32", dims: [2], backend });
    (await kept.download()).data.fill(-1);
    expect(await kept.download()).toEqual(floats([1, 11]));
  });

  test("feeding it never changes it, so a program may branch", async () => {
    const { session, kept } = await started();
    const branches = await Promise.all([5, 7].map((step) => session.run(feeds(kept, step), KEEP)));
    expect(await Promise.all(branches.map(({ next }) => next.download()))).toEqual([
      floats([6, 16]),
      floats([8, 18]),
    ]);
    expect(await kept.download()).toEqual(floats([1, 11]));
  });

  test("it is unchanged after a failed run and a cancelled one", async () => {
    const { session, kept } = await started();
    expect(await failureOf(session.run(feeds(kept, 1, 9), KEEP))).toMatch(/^INVALID_FEED/);
    const controller = new AbortController();
    const cancelled = session.run(feeds(kept), { ...KEEP, signal: controller.signal });
    controller.abort();
    expect(await failureOf(cancelled)).toMatch(/^ABORTED/);
    expect((await session.run(feeds(kept))).next).toEqual(floats([2, 12]));
  });

  test("it is a feed of another session", async () => {
    const [{ kept }, { session }] = [await started(), await started()];
    expect((await session.run(feeds(kept))).next).toEqual(floats([2, 12]));
  });

  test("a call that was given it finishes after dispose, and a later one is refused", async () => {
    const { session, kept } = await started();
    const running = [session.run(feeds(kept)), session.run(feeds(kept))];
    kept.dispose();
    kept.dispose();
    expect((await Promise.all(running)).map(({ picked }) => picked)).toEqual([
      floats([2]),
      floats([2]),
    ]);
    expect(await failureOf(session.run(feeds(kept)))).toBe(
      'INVALID_ARGUMENT: Input "state" is a DeviceTensor that was disposed.',
    );
    expect(await failureOf(kept.download())).toBe(
      "INVALID_ARGUMENT: The DeviceTensor was disposed.",
    );
  });

  test("it ends with its session", async () => {
    const [{ session, kept }, other] = [await started(), await started()];
    await session.release();
    expect(await failureOf(kept.download())).toMatch(/^SESSION_RELEASED/);
    expect(await failureOf(other.session.run(feeds(kept)))).toMatch(
      /^SESSION_RELEASED: Input "state"/,
    );
    kept.dispose();
  });

  test("a feed that is kept as an output does not follow the caller's array", async () => {
    const session = await open({ inputs: ["x: float32"], nodes: ["y = Identity(x)"] }, backends());
    const x = floats([1]);
    const { y } = await session.run({ x }, { keep: ["y"] });
    x.data.fill(9);
    expect(await y.download()).toEqual(floats([1]));
  });
});

test("a kept state is neither downloaded nor uploaded, and its buffer ends with it", async () => {
  const remote = createRemoteBackend();
  const session = await open({ inputs: ["x: float32"], nodes: ["y = Neg(x)"] }, [remote]);
  let { y } = await session.run({ x: floats([3]) }, { keep: ["y"] });
  for (let turn = 0; turn < 4; turn++) {
    using x = y;
    ({ y } = await session.run({ x }, { keep: ["y"] }));
  }
  expect(remote.log).toMatchObject({ uploads: 1, downloads: 0, buffers: { size: 1 } });
  expect(await y.download()).toEqual(floats([-3]));
});

test("tensors that are never disposed do not fill the memory, and stay right", async () => {
  const session = await open(COUNTER, LINEUPS.wasm(), { memoryLimit: 2 ** 22 });
  const all = [floats(new Float32Array(2 ** 16))];
  for (let turn = 0; turn < 100; turn++) all.push((await session.run(feeds(all[turn]), KEEP)).next);
  for (const turn of [1, 50, 100]) expect((await all[turn].download()).data[7]).toBe(turn);
  expect((await session.run(feeds(all[3]))).picked).toEqual(floats([4]));
});

test.each([
  [{ keep: "next" }, 'Option "keep" must be a list of names.'],
  [{ keep: ["nxt"] }, 'There is no output "nxt".'],
  [{ keep: ["next"], outputs: ["picked"] }, 'Output "next" is in "keep", but not in "outputs".'],
])("%j is refused", async (options, message) => {
  const session = await open(COUNTER);
  expect(await failureOf(session.run(feeds(floats([0])), options))).toContain(message);
});
