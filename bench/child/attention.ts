import type { Model } from "@sardonyx/onnx-loader";
import { sum } from "../statistics.ts";
import { peakResidentBytes } from "./peak.ts";
import type { Job } from "./protocol.ts";

const [HEADS, KEY_HEADS, HEAD_SIZE] = [32, 8, 128];
const TOLERANCE = 1e-4;

function noise(length: number, seed: number): Float32Array {
  const data = new Float32Array(length);
  for (let index = 0, state = seed; index < length; index++) {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    data[index] = state / 2 ** 30;
  }
  return data;
}

/** Checks the last head of the last token, which sees every key. */
function checkLastRow(
  [query, keys, values]: Float32Array[],
  output: Float32Array,
  tokens: number,
): void {
  const lastHead = (data: Float32Array, token: number) =>
    data.subarray(0, (token + 1) * KEY_HEADS * HEAD_SIZE).subarray(-HEAD_SIZE);
  const asked = query.subarray(-HEAD_SIZE);
  const weights = Array.from({ length: tokens }, (_, token) => {
    const score = lastHead(keys, token).reduce(
      (total, value, index) => total + value * asked[index],
      0,
    );
    return Math.exp(score / Math.sqrt(HEAD_SIZE));
  });
  for (const [index, found] of output.subarray(-HEAD_SIZE).entries()) {
    const expected =
      sum(weights.map((weight, token) => weight * lastHead(values, token)[index])) / sum(weights);
    if (!(Math.abs(found - expected) <= TOLERANCE)) {
      throw new Error(`wrong output: ${found}, expected ${expected}`);
    }
  }
}

/** One GroupQueryAttention over a whole prompt. */
export async function attention({
  backend,
  threads,
  tokens,
}: Job & { backend: string; readonly tokens: number }) {
  const { InferenceSession, Tensor } = await import("sardonyx");
  const rows = [HEADS, KEY_HEADS, KEY_HEADS].map((heads, seed) =>
    noise(tokens * heads * HEAD_SIZE, seed),
  );
  const [query, key, value] = rows.map(
    (data) => new Tensor("float32", data, [1, tokens, data.length / tokens]),
  );
  const [last, total] = [new Tensor("int32", [tokens - 1], [1]), new Tensor("int32", [tokens], [])];
  const feeds = { query, key, value, last, total };
  const node = {
    operator: "GroupQueryAttention",
    domain: "com.microsoft",
    inputs: ["query", "key", "value", "", "", "last", "total"],
    outputs: ["output", "keys", "values"],
    attributes: { num_heads: HEADS, kv_num_heads: KEY_HEADS },
  };
  const model: Model = {
    inputs: Object.entries(feeds).map(([name, { type, dims }]) => ({ name, type, dims })),
    outputs: node.outputs.map((name) => ({ name })),
    constants: new Map(),
    nodes: [node],
    metadata: { irVersion: 10, opsets: { "com.microsoft": 1 }, producer: "", props: {} },
  };
  const session = await InferenceSession.create(model, { backends: [backend], threads });
  const start = performance.now();
  const { output } = await session.run(feeds, { keep: ["keys", "values"] });
  const result = { milliseconds: performance.now() - start, peakBytes: peakResidentBytes() };
  checkLastRow(rows, output.data as Float32Array, tokens);
  return result;
}
