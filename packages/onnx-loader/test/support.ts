import { expect } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { InferenceSession, registerBackend, SardonyxError, Tensor } from "@sardonyx/core";
import { loadModel } from "@sardonyx/onnx-loader";
import { info, model } from "./onnx-writer.ts";

registerBackend(cpuBackend);

export const f32 = (values, dims?) => new Tensor("float32", values, dims);
export const i64 = (values, dims?) => new Tensor("int64", values, dims);

/** Loads a model whose inputs have the feeds' types but no dims, and runs it. */
export async function run(parts, feeds = {}) {
  const inputs = Object.entries(feeds).map(([name, { type }]) => info(name, type));
  return runGraph(await loadModel(model({ inputs, ...parts })), feeds);
}

export async function runGraph(graph, feeds) {
  const session = await InferenceSession.create(graph, { backends: ["cpu"] });
  try {
    return await session.run(feeds);
  } finally {
    await session.release();
  }
}

export function expectClose(actual, expected) {
  expect([actual.type, actual.dims]).toEqual([expected.type, expected.dims]);
  expect(Array.from(actual.data, Number)).toEqual(
    Array.from(expected.data, (x) => expect.closeTo(Number(x), 5)),
  );
}

/** `attempt` is a promise, or a function that throws. */
export async function expectError(attempt, code, text) {
  const started = typeof attempt === "function" ? Promise.resolve().then(attempt) : attempt;
  const error = await started.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(SardonyxError);
  expect(error.message).toContain(text);
  expect(error.code).toBe(code);
}
