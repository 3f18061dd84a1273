// How the GPU backends are held to cpu.
import { compareValues } from "@sardonyx/core/diff";
import { InferenceSession } from "sardonyx";
import { floats, graph, noise } from "../../../core/test/graphs.ts";

/**
 * The operator, its inputs, the range of their exponents, and the relative error that is allowed.
 */
export const ACCURACIES = [
  ["Div", 2, -60, 60, 0],
  ["Pow", 2, -6, 5, 4e-6],
  ["Exp", 1, -20, 7, 5e-7],
  ["Log", 1, -126, 126, 5e-7],
  ["Sin", 1, -20, 126, 5e-7],
  ["Tan", 1, -20, 40, 1e-6],
  ["Asin", 1, -20, 1, 1e-6],
  ["Acos", 1, -20, 1, 1e-6],
  ["Sinh", 1, -20, 7, 1e-6],
  ["Tanh", 1, -20, 126, 1e-6],
  ["Asinh", 1, -20, 126, 1e-6],
  ["Acosh", 1, -1, 126, 1e-6],
  ["Atanh", 1, -20, 1, 1e-6],
  ["Erf", 1, -20, 126, 1e-6],
  ["Softplus", 1, -20, 126, 1e-6],
];

/** "same", or how a session's outputs differ from cpu's. */
export async function compareWithCpu(session, model, feeds) {
  await using reference = await InferenceSession.create(model, { backends: ["cpu"] });
  const [actual, expected] = [await session.run(feeds), await reference.run(feeds)];
  const mismatches = Object.keys(expected).map((name) =>
    compareValues(actual[name], expected[name], { scale: 1e-4 }),
  );
  return mismatches.find(Boolean)?.message ?? "same";
}

/** Numbers of both signs from all over a range of exponents. */
function spread(count, leastExponent, greatestExponent) {
  const waves = noise([count]).data;
  const exponentAt = (index) =>
    leastExponent + ((greatestExponent - leastExponent) * index) / count;
  return floats(
    waves.map((wave, index) => Math.sign(wave) * (1 + Math.abs(wave) / 2) * 2 ** exponentAt(index)),
  );
}

/**
 * The largest relative error against cpu. The second input, if any, is the first in another order.
 */
export async function largestError(name, operator, arity, leastExponent, greatestExponent) {
  const x = spread(4000, leastExponent, greatestExponent);
  const feeds = Object.entries({
    a: x,
    b: floats(x.data.map((_, index) => x.data[(index * 7) % x.size])),
  }).slice(0, arity);
  const names = feeds.map(([name]) => name);
  const model = graph({
    inputs: names.map((name) => `${name}: float32[?]`),
    nodes: [`y = ${operator}(${names.join(", ")})`],
  });
  const [actual, expected] = await Promise.all(
    [name, "cpu"].map(async (backend) => {
      await using session = await InferenceSession.create(model, { backends: [backend] });
      return (await session.run(Object.fromEntries(feeds))).y.data;
    }),
  );
  const errorOf = (value, index) => {
    if (Object.is(value, actual[index])) return 0;
    // A GPU may flush what is subnormal.
    return Math.abs(actual[index] - value) / Math.max(Math.abs(value), 1e-30);
  };
  return Math.max(...Array.from(expected, errorOf));
}
