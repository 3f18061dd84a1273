import { describe, expect, test } from "bun:test";
import { missingAddon } from "../packages/backend-native/test/builds.ts";
import { BUN, CONDITIONS, DENO, inWorkspace, NODE, runScript } from "./helpers/hosts.ts";

const TIMEOUT = 120_000;

// An engine's heap and compiled code grow by up to some 100 MB before they level off. Keeping the
// buffers of every run would add 1,000 MB, and keeping the memory of every session 2,000 MB.
const MOST_GROWTH_MEGABYTES = 150;

const SCENARIOS = [
  ["10,000 runs with changing shapes", "runs"],
  ["100,000 runs that keep an output and never dispose it", "kept"],
  ["200 sessions with 10 MB of weights", "sessions"],
  ["200 sessions on two threads", "threads"],
];

/** Runs a scenario, expects the resident memory to be flat, and returns the samples. */
async function measureFlat(host, scenario, backend) {
  const samples = JSON.parse(
    await runScript(host, inWorkspace("test/fixtures/measure-memory.js"), scenario, backend),
  );
  const resident = samples.map(({ residentMegabytes }) => residentMegabytes);
  expect(Math.max(...resident) - resident[0], `MB: ${resident}`).toBeLessThan(
    MOST_GROWTH_MEGABYTES,
  );
  return samples;
}

for (const [name, host] of Object.entries({ Bun: BUN, Deno: DENO, Node: NODE })) {
  const needsBuild = CONDITIONS.length > 0 && host !== BUN;

  describe.skipIf(needsBuild)(`memory on ${name}`, () => {
    test.skipIf(missingAddon)(
      "is flat over 200 native sessions",
      () => measureFlat(host, "threads", "native"),
      TIMEOUT,
    );

    // Each Worker would otherwise leave 14 MB, a thread and 8 GB of address space. Node frees them
    // in any case.
    const endings = host === BUN ? ["released", "terminated"] : ["abandoned"];
    test.skipIf(missingAddon || process.platform !== "linux").each(endings)(
      "is flat over 50 Workers whose native session is %s",
      async (ending) => {
        const samples = JSON.parse(
          await runScript(host, inWorkspace("test/fixtures/measure-workers.js"), ending),
        );
        const growthOf = (figure) => samples.at(-1)[figure] - samples[0][figure];
        expect(growthOf("megabytes")).toBeLessThan(MOST_GROWTH_MEGABYTES);
        expect(growthOf("threads")).toBeLessThan(20);
        expect(growthOf("reservedGigabytes")).toBeLessThan(100);
      },
      TIMEOUT,
    );

    test.each(SCENARIOS)(
      "is flat over %s",
      async (_, scenario) => {
        const samples = await measureFlat(host, scenario, "wasm");

        // No collector hides a leak within a WebAssembly memory, so that must not grow at all.
        const wasm = samples.map(({ wasmBytes }) => wasmBytes);
        const early = Math.max(...wasm.slice(0, wasm.length / 4));
        expect(early).toBeGreaterThan(0);
        expect(Math.max(...wasm), `bytes: ${wasm}`).toBe(early);
      },
      TIMEOUT,
    );
  });
}
