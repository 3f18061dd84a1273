import { describe, expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { compareBackends, FAMILY_NAMES } from "@sardonyx/kernel-spec/random";
import { BINARIES } from "./binaries.ts";

// For a longer hunt: RANDOM_SEED=7 RANDOM_SCALE=20 bun test packages/backend-wasm/test/random
const SEED = Number(process.env.RANDOM_SEED ?? 1);
const SCALE = Number(process.env.RANDOM_SCALE ?? 1);

/** Fewer models for the families in which cpu has the most to compute. */
const MODELS = { conv3x3: 20, conv: 80, matMul: 80, views: 250, fusable: 150 };
const TIME_LIMIT = 120_000 * SCALE;

for (const [index, { backend, isMissing }] of BINARIES.entries()) {
  describe.skipIf(isMissing)(`${backend.name} agrees with cpu`, () => {
    for (const family of FAMILY_NAMES) {
      const options = { seed: SEED * BINARIES.length + index, models: (MODELS[family] ?? 100) * SCALE };
      const agrees = async () => {
        const declined = await compareBackends(backend, cpuBackend, family, options);
        // Casts start from float32 but may end in any type.
        const required = declined.filter(
          ({ types }) => family !== "casts" && types.every((type) => type === "float32"),
        );
        expect(required).toEqual([]);
      };
      test(`on random ${family}`, agrees, TIME_LIMIT);
    }
  });
}
