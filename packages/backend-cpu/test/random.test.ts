import { describe, expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { InferenceSession, registerBackend, Tensor } from "@sardonyx/core";

const COUNT = 20_000;

/** A function that runs one node in one session, and returns its values. */
async function drawer(operator, attributes, x?) {
  registerBackend(cpuBackend);
  const graph = {
    inputs: x ? [{ name: "x", type: x.type }] : [],
    outputs: [{ name: "y" }],
    constants: new Map(),
    nodes: [{ operator, inputs: x ? ["x"] : [], outputs: ["y"], attributes }],
  };
  const session = await InferenceSession.create(graph, { backends: ["cpu"] });
  return async (feed = x) => [...(await session.run(feed ? { x: feed } : {})).y.data];
}

const filled = (value, size) => new Tensor("float32", new Float32Array(size).fill(value));
const meanOf = (values) => values.reduce((sum, value) => sum + Number(value), 0) / values.length;

describe.each([
  ["RandomUniform", { shape: [64] }, undefined],
  ["RandomNormal", { shape: [64] }, undefined],
  ["RandomUniformLike", {}, filled(0, 64)],
  ["RandomNormalLike", {}, filled(0, 64)],
  ["Bernoulli", {}, filled(0.5, 64)],
  ["Multinomial", { sample_size: 64 }, filled(0, 4).reshape([1, 4])],
])("%s", (operator, attributes, x) => {
  const twoRuns = async (seed) => {
    const draw = await drawer(operator, { ...attributes, seed }, x);
    return [await draw(), await draw()];
  };

  test("repeats a seed's draws in a new session, but not in the next run", async () => {
    const runs = await twoRuns(0);
    expect(runs[1]).not.toEqual(runs[0]);
    expect(await twoRuns(0)).toEqual(runs);
    expect(await twoRuns(0.5)).not.toEqual(runs);
  });

  test("differs between sessions without a seed", async () => {
    expect(await twoRuns(undefined)).not.toEqual(await twoRuns(undefined));
  });
});

test("a new input shape does not start the draws again", async () => {
  const draw = await drawer("RandomUniformLike", { seed: 1 }, filled(0, 8));
  expect((await draw(filled(0, 9))).slice(0, 8)).not.toEqual(await draw());
});

test("RandomUniform fills its range evenly", async () => {
  const values = await (
    await drawer("RandomUniform", { shape: [COUNT], low: -1, high: 3, seed: 1 })
  )();
  for (const unit of [-1, 0, 1, 2]) {
    expect(meanOf(values.map((value) => Math.floor(value) === unit))).toBeCloseTo(0.25, 1);
  }
});

test("RandomUniform never rounds up to 1", async () => {
  const bits = await (
    await drawer("RandomUniform", { shape: [COUNT], dtype: "bfloat16", seed: 1 })
  )();
  expect(Math.max(...bits)).toBe(0x3f7f);
});

test("RandomNormal has its mean, its spread and its tails", async () => {
  const values = await (
    await drawer("RandomNormal", { shape: [COUNT], mean: 5, scale: 2, seed: 1 })
  )();
  const standard = values.map((value) => (value - 5) / 2);
  expect(meanOf(standard)).toBeCloseTo(0, 1);
  expect(meanOf(standard.map((value) => value * value))).toBeCloseTo(1, 1);
  expect(meanOf(standard.map((value) => Math.abs(value) > 1.96))).toBeCloseTo(0.05, 2);
});

test("Bernoulli gives 1 with the input's probability", async () => {
  expect(meanOf(await (await drawer("Bernoulli", { seed: 1 }, filled(0.2, COUNT)))())).toBeCloseTo(
    0.2,
    1,
  );
});

test("Multinomial follows the softmax of its input", async () => {
  const shares = [0.1, 0.6, 0, 0.3];
  const logits = new Tensor(
    "float32",
    shares.map((share) => Math.log(share) + 50),
    [1, 4],
  );
  const picks = await (await drawer("Multinomial", { sample_size: COUNT, seed: 1 }, logits))();
  for (const [index, share] of shares.entries()) {
    expect(meanOf(picks.map((pick) => pick === index))).toBeCloseTo(share, 1);
  }
});

test.each([
  ["RandomUniform", [0.09793758392333984, 0.1260175108909607, 0.18100446462631226]],
  ["RandomNormal", [0.31898853182792664, 0.5599281787872314, -1.7543766498565674]],
])("%s draws for a seed what earlier releases drew", async (operator, expected) => {
  expect(await (await drawer(operator, { shape: [3], seed: 7 }))()).toEqual(expected);
});
