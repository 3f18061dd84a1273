import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { InferenceSession } from "sardonyx";
import { failureOf } from "../../core/test/graphs.ts";
import { modelProto } from "../../sardonyx/test/helpers/onnx.ts";
import { lacksWebgpu, TIMEOUT, useHost } from "./hosts.ts";
import { residual } from "./page/models.js";

setDefaultTimeout(TIMEOUT);

test("without WebGPU, naming webgpu is an error that says what to do", async () => {
  expect(await failureOf(InferenceSession.create(residual(), { backends: ["webgpu"] }))).toMatch(
    /^BACKEND_UNAVAILABLE: Backend "webgpu" cannot start: this host has no WebGPU\. .*createWebgpuBackend/,
  );
});

describe.skipIf(await lacksWebgpu("Chromium"))("a webgpu session", () => {
  const play = useHost("Chromium", { features: ["subgroups"] });
  const goesOnAfter = (failure) => ({ failure: expect.stringMatching(failure), next: "same" });

  test("compiles no shader for a new batch size or picture size", async () => {
    const { first, later, outcomes } = await play("newShapes");
    expect(first).toBeGreaterThan(5);
    expect({ later, outcomes }).toEqual({ later: 0, outcomes: ["same", "same", "same", "same"] });
  });

  test("fuses bias, residual and activation, and makes nothing in a steady run", async () => {
    const made = { pipelines: 0, buffers: 0, bindGroups: 0 };
    expect(await play("steadyRun")).toMatchObject({ ...made, dispatches: 1, writes: 1, maps: 1 });
  });

  test("makes nothing in a steady run of a decoder that keeps no cache", async () => {
    expect(await play("steadyPrompt")).toMatchObject({
      pipelines: 0,
      buffers: 0,
      bindGroups: 0,
      maps: 1,
    });
  });

  test("holds few buffers while its shapes keep changing, and none after release", async () => {
    // Each plan has three, and the cache keeps the newest plans.
    const { peak, held } = await play("manyShapes", 400);
    expect(peak).toBeLessThan(400);
    expect(held).toBe(0);
  });

  test("reads back only the logits in a decoding step, whose cache grows in place", async () => {
    const steps = await play("decoding", 70);
    // Beside the 50 logits, there is the record of faults.
    for (const counts of steps) {
      expect(counts).toMatchObject({ maps: 1, mappedBytes: 4 * 50 + 24, pipelines: 0 });
    }
    // The first step has a plan of its own, and so has the one that outgrows the cache.
    expect(steps.filter(({ buffers }) => buffers > 0).length).toBeLessThanOrEqual(2);
  });

  test("splits a weight that no binding holds", async () => {
    expect(await play("splitWeight")).toBe("same");
  });

  test("spreads a long product over several submits", async () => {
    expect((await play("longProduct")).submits).toBeGreaterThan(4);
  });

  test.each([
    ["with timestamps", ["timestamp-query"], 1],
    ["without", [], 0],
  ])(
    "reports one time for a product and what is fused with it, %s",
    async (_, features, querySets) => {
      const times = [
        {
          operator: "Conv",
          backend: "webgpu",
          fused: ["Add", "Relu"],
          milliseconds: expect.any(Number),
        },
      ];
      expect(await play("profile", features)).toMatchObject({ times, querySets });
    },
  );

  test.each([[{}], [{ keep: ["y"] }]])(
    "refuses an index out of range with the options %j, and goes on",
    async (options) => {
      const failure =
        /^INVALID_FEED: Gather .* index 4294967297 is out of range for an axis of size 5/;
      expect(await play("badIndex", options)).toEqual(goesOnAfter(failure));
    },
  );

  test.each([
    [
      "a binding",
      9000,
      undefined,
      /^OUT_OF_MEMORY: Add .* 309 MiB, and a buffer on this GPU holds 128 MiB/,
    ],
    ["its memory limit", 512, 2 ** 20, /^OUT_OF_MEMORY: .* the session's limit is 1 MiB/],
  ])("refuses a tensor too large for %s, and goes on", async (_, length, memoryLimit, message) => {
    expect(await play("tooLarge", length, memoryLimit)).toEqual(goesOnAfter(message));
  });

  test("can be cancelled, and blames the next run for nothing", async () => {
    expect(await play("cancelled")).toEqual(goesOnAfter(/^ABORTED/));
  });

  test("shares the device with runs that overlap its own", async () => {
    expect(await play("overlapping")).toEqual(["same", "same", "same", "same"]);
  });

  test.each([
    ["validation", {}, /^BACKEND_FAILED: WebGPU refused: .*exceeds/s],
    ["validation", { keep: ["y"] }, /^BACKEND_FAILED: WebGPU refused/],
    ["memory", {}, /^OUT_OF_MEMORY: The GPU has no more memory/],
  ])("reports an error of %s with the options %j, and goes on", async (kind, options, message) => {
    expect(await play("failing", kind, options)).toEqual(goesOnAfter(message));
  });

  test.each([
    ["keeps a cache that a failed run has copied", 1, [1, 2, 3, 4]],
    ["gives no stale numbers for a cache whose copy failed", 0, "BACKEND_FAILED"],
  ])("%s", async (_, spared, retry) => {
    expect(await play("failingCache", spared)).toEqual({
      failure: expect.stringMatching(/^BACKEND_FAILED/),
      retry,
    });
  });

  test("reports a lost device, and a new session then works", async () => {
    expect(await play("lostDevice")).toEqual(
      goesOnAfter(/^BACKEND_FAILED: The WebGPU device was lost .* new session/),
    );
  });

  test.each([
    ["a sound GPU", "none", true, /did not fail/],
    [
      "a GPU that loses infinities",
      "infinities",
      true,
      /^BACKEND_UNAVAILABLE: .* gets infinite masks wrong/,
    ],
    [
      "a software adapter that loses them",
      "infinities",
      false,
      /^BACKEND_UNAVAILABLE: .* infinite masks/,
    ],
    ["a GPU that computes nothing", "dispatches", true, /^BACKEND_UNAVAILABLE: .* gets addresses/],
    [
      "a software adapter that computes nothing",
      "dispatches",
      false,
      /^BACKEND_UNAVAILABLE: .* gets addresses/,
    ],
  ])("takes the self-test on %s", async (_, fault, isHardware, outcome) => {
    expect(await play("start", fault, isHardware)).toMatch(outcome);
  });

  test("ranks below wasm", async () => {
    expect(await play("ranks")).toBe("wasm");
  });

  test.each(["COPY_SRC", "STORAGE"])(
    "takes an app's %s buffer and gives one back, without the CPU",
    async (usage) => {
      expect(await play("appBuffers", usage)).toEqual({
        maps: 0,
        buffers: 0,
        values: [-1, -2, -3],
        isSame: true,
      });
    },
  );

  test.each([
    ["that another output shares", false],
    ["that is taken while its tensor moves to the host", true],
  ])("leaves the app a buffer %s", async (_, isTakenDuringMove) => {
    expect(await play("heldBuffer", isTakenDuringMove)).toEqual([-1, -2, -3]);
  });

  test.each(["destroyed", "foreign"])(
    "fails the run that is fed a %s buffer, and no other",
    async (fault) => {
      const failure = expect.stringMatching(
        /^BACKEND_FAILED: Input "x" is a GPUBuffer that could not be copied/,
      );
      expect(await play("refusedBuffer", fault)).toEqual([-1, failure, -3]);
    },
  );

  test.each([
    ["on its device without the CPU", true, 0],
    ["on another device through the CPU", false, 1],
  ])("takes the output of a session %s", async (_, sharesDevice, maps) => {
    expect(await play("chained", sharesDevice)).toEqual({ maps, values: [1, 2] });
  });

  test.each([10, 2 ** 27 + 4])("reads the start of a STORAGE buffer of %d bytes", async (size) => {
    expect(await play("storageOfSize", size)).toEqual([-1, -2]);
  });

  test("says what is wrong with a buffer", async () => {
    expect(await play("badBuffers")).toEqual([
      'INVALID_FEED: Input "x" is a GPUBuffer, but it has 8 bytes, and float32[3] takes 12.',
      'INVALID_FEED: Input "x" is a GPUBuffer, but its usage has neither COPY_SRC nor STORAGE.',
      'INVALID_FEED: Input "x" is a GPUBuffer, but the session has no backend "webgpu".',
      expect.stringMatching(/^INVALID_ARGUMENT: The DeviceTensor has no GPUBuffer/),
    ]);
  });

  const [inputs, outputs] = ["x", "y"].map((name) => [[name, "float32", [2]]]);
  const negation = [...modelProto({ inputs, outputs, nodes: [["Neg", ["x"], ["y"]]] })];

  test("gives each session of sardonyx/ort its provider's device", async () => {
    expect(await play("ortDevices", negation)).toEqual([[2], [2]]);
  });

  test("has onnxruntime's tensors on the GPU under sardonyx/ort", async () => {
    expect(await play("ort", negation)).toEqual({
      maps: 0,
      before: {
        location: "gpu-buffer",
        buffer: [-1, -2],
        data: expect.stringContaining("getData"),
      },
      again: [1, 2],
      failure: expect.stringMatching(
        /^INVALID_ARGUMENT: The GPUBuffer for output "y" could not be filled/,
      ),
      after: { data: [-1, -2], location: "cpu" },
      target: [1, 2],
    });
  });
});
