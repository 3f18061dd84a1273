import { sum } from "../statistics.ts";
import { type Decoder, type DecoderName, type Llama, OnnxDecoder, openLlama } from "./decoders.ts";
import { type Job, messageOf, note } from "./protocol.ts";
import { alternate, millisecondsOf } from "./timing.ts";

/** An ONNX model returns logits for every token of a run, so a long prompt goes in pieces. */
const PIECE = 256;
const WARM_UP = { tokens: 48, milliseconds: 1000 };
const TURN = { tokens: 4, milliseconds: 250 };
/** A runtime that has decoded for this long sits out the other rounds. */
const DECODING_MILLISECONDS = 3000;
/** Room in llama.cpp's context for what follows the prompt. */
const SPARE_TOKENS = 128;

interface Speed {
  /** Milliseconds a token, in each round. */
  readonly prompt: readonly number[];
  readonly decoding: readonly number[];
  readonly bytes: number;
}
export type Speeds = Partial<Record<DecoderName, Speed>>;

interface LanguageJob extends Job {
  readonly prose: readonly number[];
  readonly lengths: readonly number[];
  readonly rounds: number;
  /** The longest prompt that onnxruntime-web is given. */
  readonly longestOnWeb: number;
  readonly llama?: Llama;
}

function piecesOf(tokens: readonly number[]): number[][] {
  const count = Math.ceil(tokens.length / PIECE);
  return Array.from({ length: count }, (_, index) =>
    tokens.slice(index * PIECE, (index + 1) * PIECE),
  );
}

/** Decodes until the tokens or the time run out, and gives the mean time of a token. */
async function decode(decoder: Decoder, { tokens, milliseconds }: typeof TURN): Promise<number> {
  let [total, count] = [0, 0];
  for (; count < tokens && total < milliseconds; count++) {
    total += await millisecondsOf(() => decoder.step());
  }
  return total / count;
}

/** The decoders take turns at each piece. Gives the mean time of a token for each. */
async function readPrompt(
  decoders: readonly Decoder[],
  tokens: readonly number[],
  threads: number,
) {
  for (const decoder of decoders) await decoder.forget();
  const pieces = piecesOf(tokens);
  const readers = decoders.map((decoder) => ({ decoder, unread: [...pieces] }));
  const turn = ({ decoder, unread }: (typeof readers)[number]) =>
    millisecondsOf(() => decoder.read(unread.shift() as number[]));
  const times = await alternate(readers, turn, { rounds: pieces.length, threads });
  return times.map((rounds) => sum(rounds) / tokens.length);
}

async function decodeInTurns(
  decoders: readonly Decoder[],
  rounds: number,
  threads: number,
): Promise<number[][]> {
  const runners = decoders.map((decoder) => ({ decoder, spent: 0, times: [] as number[] }));
  const turn = async (runner: (typeof runners)[number]) => {
    runner.spent += await millisecondsOf(async () =>
      runner.times.push(await decode(runner.decoder, TURN)),
    );
    return runner.spent;
  };
  for (let round = 0; round < rounds; round++) {
    const playing = runners.filter(({ spent }) => spent < DECODING_MILLISECONDS);
    await alternate(playing, turn, { rounds: 1, threads });
  }
  return runners.map(({ times }) => times);
}

async function race(
  decoders: readonly Decoder[],
  prompt: readonly number[],
  { rounds, threads }: LanguageJob,
) {
  // A short prompt is over too soon to be timed once.
  const repeats = prompt.length < PIECE ? Math.ceil(rounds / 3) : 1;
  const prompts: number[][] = [];
  while (prompts.length < repeats) prompts.push(await readPrompt(decoders, prompt, threads));
  const decoding = await decodeInTurns(decoders, rounds, threads);
  const speeds = decoders.map((decoder, index) => [
    decoder.name,
    {
      prompt: prompts.map((times) => times[index]),
      decoding: decoding[index],
      bytes: decoder.bytesAfter(prompt.length),
    },
  ]);
  return Object.fromEntries(speeds) as Speeds;
}

/** The runtimes' speeds at each of the lengths. */
export async function language(job: LanguageJob): Promise<Speeds[]> {
  const opened: (Decoder | undefined)[] = [];
  for (const name of ["native", "wasm", "onnxruntime-node", "onnxruntime-web"] as const) {
    opened.push(await OnnxDecoder.open(name, job));
  }
  if (job.llama) {
    const leaveOut = (error: unknown) =>
      void note(`node-llama-cpp is left out: ${messageOf(error)}`);
    opened.push(await openLlama(job.llama, job, job.prose.length + SPARE_TOKENS).catch(leaveOut));
  }
  const decoders = opened.filter((decoder) => decoder !== undefined);
  await readPrompt(decoders, job.prose.slice(0, 8), job.threads);
  for (const decoder of decoders) await decode(decoder, WARM_UP);

  const results: Speeds[] = [];
  for (const length of job.lengths) {
    const able = decoders.filter(
      ({ name }) => name !== "onnxruntime-web" || length <= job.longestOnWeb,
    );
    results.push(await race(able, job.prose.slice(0, length), job));
  }
  return results;
}

/** How unlikely the model finds `token`, in nats. */
function surprise(scores: Float32Array, token: number): number {
  const highest = scores.reduce((most, score) => Math.max(most, score));
  return (
    highest +
    Math.log(scores.reduce((total, score) => total + Math.exp(score - highest), 0)) -
    scores[token]
  );
}

/** Of every token but the first. */
export async function perplexity(job: Job & { readonly prose: readonly number[] }) {
  const results: Partial<Record<DecoderName, number>> = {};
  for (const name of ["native", "wasm", "onnxruntime-node"] as const) {
    const decoder = await OnnxDecoder.open(name, job);
    if (!decoder) continue;
    await decoder.forget();
    const surprises: number[] = [];
    for (const piece of piecesOf(job.prose.slice(0, -1))) {
      const { data, dims } = await decoder.read(piece);
      for (let start = 0; start < data.length; start += dims[2]) {
        const scores = data.subarray(start, start + dims[2]) as Float32Array;
        surprises.push(surprise(scores, job.prose[surprises.length + 1]));
      }
    }
    results[name] = Math.exp(sum(surprises) / surprises.length);
  }
  return results;
}
