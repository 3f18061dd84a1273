// One interface over the runtimes that run a language model, each used in its fastest way.

import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import type { DeviceTensor, InferenceSession } from "sardonyx";
import { readValues } from "../cases.ts";
import type { Contender, Value, Values } from "../runtimes.ts";
import { sum } from "../statistics.ts";
import { openChecked } from "./lineup.ts";
import type { Job } from "./protocol.ts";

export type DecoderName =
  "native" | "wasm" | "onnxruntime-node" | "onnxruntime-web" | "node-llama-cpp";

export interface Decoder {
  readonly name: DecoderName;
  /** The weights and the cache, which decoding reads once for each token. */
  bytesAfter(tokens: number): number;
  forget(): Promise<void>;
  read(tokens: readonly number[]): Promise<unknown>;
  /** Reads the likeliest token. */
  step(): Promise<unknown>;
}

export function int64Row(values: readonly number[]): Value {
  return { type: "int64", data: BigInt64Array.from(values, BigInt), dims: [1, values.length] };
}

function likeliestNext({ data, dims }: Value): number {
  const scores = data.subarray(-dims[2]);
  let best = 0;
  for (let token = 1; token < scores.length; token++) {
    if (scores[token] > scores[best]) best = token;
  }
  return best;
}

/** Data set 0 has the tokens, the mask, and then the empty caches. */
const emptyCaches = (folder: string) => readValues(folder, "input").slice(2);
const cachedPerToken = (folder: string) =>
  sum(emptyCaches(folder).map(({ dims }) => dims[1] * dims[3]));

export class OnnxDecoder implements Decoder {
  readonly name: DecoderName;
  readonly #contender: Contender;
  readonly #folder: string;
  readonly #pasts: readonly string[];
  readonly #presents: string[];
  #caches: Value[] = [];
  #next = 0;

  /** Undefined if a peer fails its check. */
  static async open(
    name: Exclude<DecoderName, "node-llama-cpp">,
    job: Job,
  ): Promise<OnnxDecoder | undefined> {
    const own = name === "native" || name === "wasm";
    const [contender] = await openChecked({
      ...job,
      runtimes: [own ? "sardonyx" : name],
      backend: name,
    });
    return contender && new OnnxDecoder(name, contender, job.folder);
  }

  private constructor(name: DecoderName, contender: Contender, folder: string) {
    this.name = name;
    this.#contender = contender;
    this.#folder = folder;
    this.#pasts = contender.inputNames.slice(2);
    this.#presents = this.#pasts.map((past) => past.replace("past_key_values", "present"));
  }

  bytesAfter(tokens: number): number {
    const cache = Float32Array.BYTES_PER_ELEMENT * cachedPerToken(this.#folder) * tokens;
    return statSync(`${this.#folder}/model.onnx.data`).size + cache;
  }

  async forget(): Promise<void> {
    this.#replace(emptyCaches(this.#folder).map(this.#contender.tensor));
  }

  /** Gives the logits. */
  async read(tokens: readonly number[]): Promise<Value> {
    const { name, session, tensor, run } = this.#contender;
    const total = this.#caches[0].dims[2] + tokens.length;
    const feeds = {
      ...Object.fromEntries(this.#pasts.map((past, index) => [past, this.#caches[index]])),
      input_ids: tensor(int64Row(tokens)),
      attention_mask: tensor({
        type: "int64",
        data: new BigInt64Array(total).fill(1n),
        dims: [1, total],
      }),
    };
    const running =
      name === "sardonyx"
        ? (session as InferenceSession).run(feeds, { keep: this.#presents })
        : run(feeds);
    const outputs = (await running) as Values;
    this.#replace(this.#presents.map((present) => outputs[present]));
    this.#next = likeliestNext(outputs.logits);
    return outputs.logits;
  }

  step(): Promise<Value> {
    return this.read([this.#next]);
  }

  #replace(caches: Value[]): void {
    for (const cache of this.#caches) (cache as Partial<DeviceTensor>).dispose?.();
    this.#caches = caches;
  }
}

export interface Llama {
  /** The file of node-llama-cpp's that is imported. */
  readonly entry: string;
  readonly modelPath: string;
}

export async function openLlama(
  { entry, modelPath }: Llama,
  job: Job,
  contextSize: number,
): Promise<Decoder> {
  const { folder, threads } = job;
  const { getLlama } = await import(pathToFileURL(entry).href);
  const llama = await getLlama({
    gpu: false,
    build: "never",
    maxThreads: threads,
    logLevel: "error",
  });
  const model = await llama.loadModel({ modelPath });
  const sequence = (await model.createContext({ contextSize, threads })).getSequence();
  let generator: AsyncGenerator<number> | undefined;
  return {
    name: "node-llama-cpp",
    // Its cache is float16.
    bytesAfter: (tokens) => model.size + 2 * cachedPerToken(folder) * tokens,
    async forget() {
      await generator?.return(undefined);
      await sequence.clearHistory();
    },
    async read(tokens) {
      await generator?.return(undefined);
      generator = sequence.evaluate(tokens, { temperature: 0, yieldEogToken: true });
      await generator?.next();
    },
    async step() {
      if ((await generator?.next())?.done) throw new Error("node-llama-cpp stopped early");
    },
  };
}
