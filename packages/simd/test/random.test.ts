import { describe, expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { compareBackends, FAMILY_NAMES } from "@sardonyx/kernel-spec/random";
import { wronglyDeclined } from "../../../test/helpers/must-run.ts";
import { BUILDS } from "./hosts.ts";

// For a longer hunt: RANDOM_SEED=7 RANDOM_SCALE=20 bun test packages/simd/test/random
const SEED = Number(process.env.RANDOM_SEED ?? 1);
const SCALE = Number(process.env.RANDOM_SCALE ?? 1);

/** Fewer models for the families in which cpu has the most to compute. */
const MODELS = {
  conv3x3: 20,
  signalConv: 20,
  conv: 80,
  matMul: 80,
  views: 250,
  fusable: 150,
  largeMatMul: 6,
  largeMatMulInteger: 5,
  attention: 80,
  integerConv: 80,
  groupedAttention: 50,
  standardAttention: 40,
  attentionInParts: 50,
  integerBlockProduct: 50,
  blockEmbedding: 40,
  tiedWeights: 30,
  experts: 50,
  linearAttention: 30,
  scatter: 50,
  slices: 30,
  runningSum: 30,
  counted: 30,
  forest: 30,
  gridSample: 30,
  roiAlign: 30,
  deformConv: 30,
  suppression: 30,
  fourier: 30,
  narrowConv: 30,
  narrowPooling: 30,
  unpooling: 30,
};
const TIME_LIMIT = 120_000 * Math.max(SCALE, 1);

const backends = BUILDS.filter(({ missing }) => !missing).map(({ backend }) => backend);

describe(`cpu agrees with ${backends.map(({ name }) => name).join(" and ")}`, () => {
  for (const family of FAMILY_NAMES) {
    const options = { seed: SEED, models: Math.ceil((MODELS[family] ?? 100) * SCALE) };
    const agrees = async () => {
      const declined = await compareBackends(backends, cpuBackend, family, options);
      expect(wronglyDeclined("simd", family, declined)).toEqual([]);
    };
    test(`on random ${family}`, agrees, TIME_LIMIT);
  }
});
