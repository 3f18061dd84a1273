import { Tokenizer } from "@huggingface/tokenizers";
import { type Feeds, Tensor } from "@sardonyx/core";
import { loadFile, loadModel } from "@sardonyx/onnx-loader";
import { LiveModel, type Timing } from "../runtime/live-model.ts";
import type { BackendName } from "../runtime/names.ts";
import { CACHED, evict, MODEL_URL, TOKENIZER_URLS } from "./hub.ts";

/** Of length 1, so that a dot product is a cosine. */
export type Vector = readonly number[];

export interface Progress {
  readonly loaded: number;
  readonly total?: number;
}

/** The model was trained on texts up to this long. */
const MOST_TOKENS = 256;
const TIMING_MILLISECONDS = 10;

let tokenizer: Tokenizer;
let model: LiveModel;

function download(url: string, onProgress: (progress: Progress) => void): Promise<Uint8Array> {
  return loadFile(url, { ...CACHED, onProgress }).catch((cause) => {
    const status = /HTTP \d+/.exec(cause.message)?.[0];
    if (status) {
      throw new Error(`The Hugging Face Hub answered with ${status}. Try again later.`, { cause });
    }
    throw new Error(
      "The Hugging Face Hub could not be reached. Check your connection, and try again.",
      { cause },
    );
  });
}

/**
 * The cache keeps any reply, even a network's login page, so files that cannot be used must leave
 * it.
 */
async function parseOrEvict<Parsed>(
  urls: string[],
  parse: () => Parsed | Promise<Parsed>,
): Promise<Parsed> {
  try {
    return await parse();
  } catch (cause) {
    await evict(urls);
    throw new Error(
      "What arrived is not the model. If your network wants a login, give it and try again.",
      { cause },
    );
  }
}

export async function load(onProgress: (progress: Progress) => void): Promise<void> {
  // The tokenizer is small beside the model, so its bytes count only as signs of life.
  const texts = await Promise.all(
    TOKENIZER_URLS.map((url) => download(url, () => onProgress({ loaded: 0 }))),
  );
  tokenizer = await parseOrEvict(TOKENIZER_URLS, () => {
    const [vocabulary, config] = texts.map((bytes) => JSON.parse(new TextDecoder().decode(bytes)));
    return new Tokenizer(vocabulary, config);
  });
  const bytes = await download(MODEL_URL, onProgress);
  model = new LiveModel(await parseOrEvict([MODEL_URL], () => loadModel(bytes)));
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

export async function embedTimed(
  backend: BackendName,
  text: string,
): Promise<{ vector: Vector; timing: Timing }> {
  const { outputs, timing } = await model.measure(backend, tokenize(text), TIMING_MILLISECONDS);
  return { vector: meanDirection(outputs.last_hidden_state), timing };
}
