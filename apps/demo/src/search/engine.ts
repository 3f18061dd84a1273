import { Tokenizer } from "@huggingface/tokenizers";
import { type Feeds, Tensor } from "@sardonyx/core";
import { type LoadOptions, loadFile, loadModel } from "@sardonyx/onnx-loader";
import { LiveModel, type Timing } from "../runtime/live-model.ts";
import type { BackendName } from "../runtime/names.ts";
import { FOLDER, FROM_HUB, MODEL_URL } from "./hub.ts";

/** Of length 1, so that a dot product is a cosine. */
export type Vector = readonly number[];

/** The model was trained on texts up to this long. */
const MOST_TOKENS = 256;
const TIMING_MILLISECONDS = 10;

let tokenizer: Tokenizer;
let model: LiveModel;

async function readJson(name: string): Promise<object> {
  return JSON.parse(new TextDecoder().decode(await loadFile(FOLDER + name, FROM_HUB)));
}

export async function load(onProgress: LoadOptions["onProgress"]): Promise<void> {
  tokenizer = new Tokenizer(await readJson("tokenizer.json"), await readJson("tokenizer_config.json"));
  model = new LiveModel(await loadModel(MODEL_URL, { ...FROM_HUB, onProgress }));
}

function meanDirection({ data, dims: [, , width] }: Tensor): Vector {
  const sums = new Array<number>(width).fill(0);
  for (let index = 0; index < data.length; index++) sums[index % width] += data[index] as number;
  const length = Math.hypot(...sums);
  return sums.map((sum) => sum / length);
}

function tokenize(text: string): Feeds {
  const ids: number[] = tokenizer.encode(text).ids;
  // The last token marks the end, so it stays.
  ids.splice(MOST_TOKENS - 1, ids.length - MOST_TOKENS);
  const dims = [1, ids.length];
  return {
    input_ids: new Tensor("int64", ids, dims),
    attention_mask: new Tensor("int64", new BigInt64Array(ids.length).fill(1n), dims),
    token_type_ids: new Tensor("int64", new BigInt64Array(ids.length), dims),
  };
}

export async function embed(backend: BackendName, text: string): Promise<Vector> {
  const { outputs } = await model.run(backend, tokenize(text));
  return meanDirection(outputs.last_hidden_state);
}

export async function embedTimed(backend: BackendName, text: string): Promise<{ vector: Vector; timing: Timing }> {
  const { outputs, timing } = await model.measure(backend, tokenize(text), TIMING_MILLISECONDS);
  return { vector: meanDirection(outputs.last_hidden_state), timing };
}
