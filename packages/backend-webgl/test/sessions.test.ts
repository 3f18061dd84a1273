import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { InferenceSession } from "sardonyx";
import { failureOf } from "../../core/test/graphs.ts";
import { residual } from "./page/models.js";
import { lacksChromium, TIMEOUT, usePage } from "./page.ts";

setDefaultTimeout(TIMEOUT);

test("without WebGL 2 the default choice moves on, and naming webgl is an error that says why", async () => {
  await using session = await InferenceSession.create(residual());
  expect(session.explain().map(({ backend }) => backend)).not.toContain("webgl");
  expect(await failureOf(InferenceSession.create(residual(), { backends: ["webgl"] }))).toBe(
    'BACKEND_UNAVAILABLE: Backend "webgl" cannot start: this host has no WebGL 2.',
  );
});

describe.skipIf(lacksChromium)("a webgl session", () => {
  const { play, playAlone } = usePage();

  test("compiles no shader for a new batch size or picture size", async () => {
    const { first, later, outcomes } = await play("newShapes");
    expect(first.shaders).toBeGreaterThan(5);
    expect(later.shaders).toBe(0);
    expect(outcomes).toEqual(["same", "same", "same", "same"]);
  });

  test("fuses bias, residual and activation, uploads no weight again, and reads back only its output", async () => {
    // The draws are the change to channels last, the convolution, and the change back.
    // The feed goes up in two parts: its full rows, and its last.
    expect(await play("secondRun")).toEqual({ draws: 3, uploads: 2, reads: 1 });
  });

  test("reports one time for a product and what is fused with it", async () => {
    const times = await play("profile");
    expect(times).toMatchObject([{ operator: "Conv", backend: "webgl", fused: ["Add", "Relu"] }]);
    expect(times[0].milliseconds).toBeGreaterThan(0);
  });

  test("makes no texture in 1,000 runs, and holds none after release", async () => {
    const { warm, end, texturesMade, released } = await play("manyRuns", 1000);
    expect(warm.textures).toBeGreaterThan(0);
    expect({ end, texturesMade }).toEqual({ end: warm, texturesMade: 0 });
    expect(released).toEqual({ textures: 0, framebuffers: 0, buffers: 0 });
  });

  test("holds few textures while its shapes keep changing", async () => {
    // Each cached plan has two tables.
    expect(await play("changingShapes", 150)).toBeLessThan(50);
  });

  test("refuses an index out of range, and goes on", async () => {
    const { failure, ...after } = await play("badIndex");
    expect(failure).toMatch(
      /^INVALID_FEED: Gather .* index 4294967297 is out of range for an axis of size 5/,
    );
    expect(after).toEqual({ textures: 0, next: "same" });
  });

  test.each([
    [
      "the GPU's textures",
      9000,
      undefined,
      /^OUT_OF_MEMORY: Add .* 309 MiB, and a texture on this GPU holds 256 MiB/,
    ],
    ["its memory limit", 512, 2 ** 20, /^OUT_OF_MEMORY: Add .* the session's limit is 1 MiB/],
  ])("refuses a tensor too large for %s, and goes on", async (_, length, memoryLimit, message) => {
    expect(await play("tooLarge", length, memoryLimit)).toEqual({
      failure: expect.stringMatching(message),
      next: "same",
    });
  });

  test("can be cancelled, and goes on", async () => {
    expect(await play("cancelled")).toEqual({
      failure: expect.stringMatching(/^ABORTED/),
      next: "same",
    });
  });

  test("shares the context with runs that overlap its own", async () => {
    expect(await play("overlapping")).toEqual(["same", "same", "same", "same"]);
  });

  test("leaves a node that it lacks to the next backend, and says so", async () => {
    expect(await play("fallback")).toEqual({
      placement: ["Neg webgl", "TopK cpu", "Abs webgl"],
      explanation: expect.stringContaining("webgl has no shader for it"),
      outcome: "same",
    });
  });

  test("is compared with cpu by diffBackends", async () => {
    const { right, wrong } = await play("diff");
    expect(right).toEqual({ difference: undefined, placement: { webgl: 3 } });
    expect(wrong.difference).toMatchObject({ node: "a", operator: "Conv" });
  });

  test("runs in a worker", async () => {
    expect(await play("inWorker", "edge", "a product whose rows have NaN beside them")).toBe(
      "same",
    );
  });

  test.each([
    ["between runs", undefined],
    ["in a run", "BACKEND_FAILED: The WebGL context was lost. The next run will start a new one."],
    [
      "after an error",
      "BACKEND_FAILED: The WebGL context reported error 0x500. The next run will start a new one.",
    ],
  ])("rebuilds on a new context when it loses its own %s", async (moment, failure) => {
    expect(await play("lostContext", moment)).toEqual({ failure, next: "same" });
  });

  test.each([
    ["a GPU", { renderer: "ANGLE (Apple, Apple M2)" }, "webgl", /did not fail/],
    ["a software renderer", {}, "webgl", /did not fail/],
    [
      "a GPU without float targets",
      { renderer: "Mali-T760", hiddenExtension: "EXT_color_buffer_float" },
      "webgl",
      /did not fail/,
    ],
    [
      "a GPU that keeps addresses in 16 bits",
      { renderer: "Adreno 330", miscompile: ["uint(number), uint", "uint(number & 0xffff), uint"] },
      "wasm",
      /^BACKEND_UNAVAILABLE: .* gets addresses above 2\^16 wrong/,
    ],
    [
      "a GPU that loses infinities",
      {
        renderer: "Apple M2",
        miscompile: ["float b) { return a + b; }", "float b) { return b < -1e38 ? a : a + b; }"],
      },
      "wasm",
      /^BACKEND_UNAVAILABLE: .* gets infinite masks wrong/,
    ],
  ])(
    "ranks below wasm, and starts only where it computes rightly: on %s",
    async (_, traits, preferred, named) => {
      expect(await playAlone("choice", traits)).toEqual({
        backend: "wasm",
        preferred,
        named: expect.stringMatching(named),
      });
    },
  );

  test("has no struct in a shader, and calls isnan in each", async () => {
    const sources = await playAlone("sources");
    expect(sources.length).toBeGreaterThan(5);
    for (const source of sources) {
      expect(source).not.toMatch(/\bstruct\b/);
      expect(source).toContain("isnan(");
    }
  });

  test("refuses loops that llvmpipe would end early", async () => {
    const failures = await playAlone("longLoops", "llvmpipe (LLVM 15.0.6, 256 bits)", 550);
    expect(failures).toHaveLength(3);
    for (const failure of failures) {
      expect(failure).toMatch(/^BACKEND_FAILED.*llvmpipe, can be trusted with 50000/s);
    }
  });
});
