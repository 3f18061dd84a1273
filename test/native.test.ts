import { describe, expect, test } from "bun:test";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createNativeBackend } from "@sardonyx/backend-native";
import { InferenceSession, registerBackend } from "@sardonyx/core";
import { ADDON_PATH, missingAddon } from "../packages/backend-native/test/builds.ts";
import { MODEL } from "./fixtures/thread-scenarios.js";
import { BUN, CONDITIONS, DENO, inWorkspace, NODE, runScript } from "./helpers/hosts.ts";

const TIMEOUT = 120_000;
const SCRIPT = inWorkspace("test/fixtures/play-native.js");
const PROMISES = {
  backend: "native",
  distinctResults: 1,
  isOffTheLoop: true,
  cancelled: "ABORTED",
};
const needsBuild = CONDITIONS.length > 0;

// A process that lingers prints a second line, which is no JSON.
const play = async (host, ...args) => JSON.parse(await runScript(host, ...args));

describe.skipIf(missingAddon)(
  `the native backend${missingAddon ? ` (${missingAddon})` : ""}`,
  () => {
    for (const [name, host] of Object.entries({ Bun: BUN, Deno: DENO, Node: NODE })) {
      test.skipIf(needsBuild && host !== BUN)(
        `is the default on ${name}, gives the same bits on any threads, frees the event loop and lets a script end`,
        async () => expect(await play(host, SCRIPT)).toEqual(PROMISES),
        TIMEOUT,
      );
    }

    test(
      "is embedded by bun build --compile",
      async () => {
        const folder = mkdtempSync(join(tmpdir(), "sardonyx-compiled-"));
        try {
          const program = join(folder, "program");
          await runScript(
            [process.execPath, "build", ...BUN.slice(1)],
            "--compile",
            SCRIPT,
            "--outfile",
            program,
          );
          expect(await play([program])).toEqual(PROMISES);
        } finally {
          rmSync(folder, { recursive: true });
        }
      },
      TIMEOUT,
    );

    test.skipIf(needsBuild).each([
      ["Deno lacks the permission", [DENO[0], "run", "--allow-read", "--no-lock"], /--allow-ffi/],
      ["Node forbids addons", [...NODE, "--no-addons"], /addon does not load.*disabled/],
    ])(
      "leaves the work to wasm and says why, where %s",
      async (_, host, reason) => {
        expect(await play(host, SCRIPT)).toEqual({
          backend: "wasm",
          reason: expect.stringMatching(reason),
        });
      },
      TIMEOUT,
    );

    test("refuses an instruction set that the processor lacks", async () => {
      const instructionSet = process.arch === "x64" ? "neon" : "avx2";
      registerBackend(createNativeBackend({ name: "foreign", instructionSet }));
      await expect(InferenceSession.create(MODEL, { backends: ["foreign"] })).rejects.toMatchObject(
        {
          code: "BACKEND_UNAVAILABLE",
          message: expect.stringContaining(`this processor lacks ${instructionSet}`),
        },
      );
    });

    test("refuses commands outside its memory, and all of them after closing", () => {
      const addon = require(ADDON_PATH);
      const machine = addon.create(0, 2);
      const view = new Uint8Array(addon.grow(machine, 65536));
      expect(() => addon.run(machine, 0, 64, 65540)).toThrow("outside the memory");
      expect(() => addon.run({}, 0, 0, 0)).toThrow("no machine");
      view.fill(1);
      addon.close(machine);
      expect(() => addon.run(machine, 0, 64, 64)).toThrow("outside the memory");
      // The pages are gone. Only Windows leaves nothing to read in their place.
      if (process.platform !== "win32") expect(view.at(-1)).toBe(0);
    });

    test("is under 2 MB", () => expect(statSync(ADDON_PATH).size).toBeLessThan(2e6));
  },
);
