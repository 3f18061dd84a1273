import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { FAMILY_NAMES } from "@sardonyx/kernel-spec/random";
import { FAMILIES_LEFT, faultyCases, wronglyDeclined } from "../../../test/helpers/must-run.ts";
import { ACCURACIES } from "../../backend-webgl/test/page/accuracy.js";
import { lacksWebgpu, TIMEOUT, useHost } from "./hosts.ts";
import { EDGES } from "./page/models.js";

// For a longer hunt: RANDOM_SEED=7 RANDOM_SCALE=20 bun test packages/backend-webgpu/test/dawn
const SEED = Number(process.env.RANDOM_SEED ?? 1);
const SCALE = Number(process.env.RANDOM_SCALE ?? 1);
/** Nearly every model compiles shaders of its own. Each host draws other ones. */
const MODELS = 2;

/** The kernel specification, and comparisons with cpu, on one host. */
export async function testKernelsOn(host, title, settings, seedOffset) {
  setDefaultTimeout(TIMEOUT * SCALE);
  describe.skipIf(await lacksWebgpu(host))(`webgpu on ${host}, ${title},`, () => {
    const play = useHost(host, settings);

    test("passes the kernel specification", async () => {
      const results = await play("spec");
      expect(results.length).toBeGreaterThan(1000);
      expect(faultyCases("webgpu", results)).toEqual([]);
    });

    test.each(FAMILY_NAMES.filter((name) => !FAMILIES_LEFT.webgpu.includes(name)))(
      "agrees with cpu on random %s",
      async (family) => {
        const declined = await play("random", family, {
          seed: SEED + seedOffset,
          models: MODELS * SCALE,
          shrinks: false,
        });
        expect(wronglyDeclined("webgpu", family, declined)).toEqual([]);
      },
    );

    test.each(Object.keys(EDGES))("agrees with cpu on %s", async (name) => {
      expect(await play("edge", name)).toBe("same");
    });

    test.each(ACCURACIES)(
      "has a %s that is accurate over its whole range",
      async (operator, arity, least, greatest, allowed) => {
        expect(await play("accuracy", operator, arity, least, greatest)).toBeLessThanOrEqual(
          allowed,
        );
      },
    );
  });
}
