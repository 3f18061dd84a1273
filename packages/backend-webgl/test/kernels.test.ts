import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { FAMILY_NAMES } from "@sardonyx/kernel-spec/random";
import { FAMILIES_LEFT, faultyCases, wronglyDeclined } from "../../../test/helpers/must-run.ts";
import { ACCURACIES } from "./page/accuracy.js";
import { EDGES } from "./page/models.js";
import { lacksChromium, TIMEOUT, usePage } from "./page.ts";

// For a longer hunt: RANDOM_SEED=7 RANDOM_SCALE=20 bun test packages/backend-webgl/test/kernels
const SEED = Number(process.env.RANDOM_SEED ?? 1);
const SCALE = Number(process.env.RANDOM_SCALE ?? 1);
/**
 * Nearly every model compiles shaders of its own, which takes a software renderer a tenth of a
 * second each.
 */
const MODELS = 4;

setDefaultTimeout(TIMEOUT * SCALE);

describe.skipIf(lacksChromium)("webgl at WebGL 2's least limits", () => {
  const { play } = usePage();

  test("passes the kernel specification", async () => {
    const results = await play("spec");
    expect(results.length).toBeGreaterThan(1000);
    expect(faultyCases("webgl", results)).toEqual([]);
  });

  test.each(FAMILY_NAMES)("agrees with cpu on random %s", async (family) => {
    const isOthers = FAMILIES_LEFT.webgl.includes(family);
    const models = (isOthers || family === "largeMatMul" ? 1 : MODELS) * SCALE;
    const declined = await play("random", family, { seed: SEED, models });
    expect(wronglyDeclined("webgl", family, declined)).toEqual([]);
  });

  test.each(Object.keys(EDGES))("agrees with cpu on %s", async (name) => {
    expect(await play("edge", name)).toBe("same");
  });

  test.each(ACCURACIES)(
    "%s is accurate over its whole range",
    async (operator, arity, least, greatest, allowed) => {
      expect(await play("accuracy", operator, arity, least, greatest)).toBeLessThanOrEqual(allowed);
    },
  );
});
