import { readValues } from "../cases.ts";
import { type Contender, feedsOf, type Value } from "../runtimes.ts";
import { sum } from "../statistics.ts";
import { byRuntime, openChecked } from "./lineup.ts";
import type { Job } from "./protocol.ts";
import { alternate, millisecondsOf } from "./timing.ts";

const PROMPT_DATA_SET = 1;
const TOKENS_A_TURN = 8;
/** Shorter than the real prompt even when it has grown, so that the warm-up plans none of the timed shapes. */
const WARM_UP_PROMPT = 2;

export function int64Row(values: readonly number[]): Value {
  return { type: "int64", data: BigInt64Array.from(values, BigInt), dims: [1, values.length] };
}

function likeliestNext({ data, dims }: Value): number {
  const scores = data.subarray(data.length - dims[2]);
  let best = 0;
  for (let token = 1; token < scores.length; token++) if (scores[token] > scores[best]) best = token;
  return best;
}

/** Greedy decoding, in which the cache that one run returns is fed to the next. */
class Decoder {
  readonly tokens: number[] = [];
  readonly #contender: Contender;
  #unread: readonly number[];
  #cache: readonly Value[];

  constructor(contender: Contender, prompt: readonly number[], emptyCache: readonly Value[]) {
    this.#contender = contender;
    this.#unread = prompt;
    this.#cache = emptyCache;
  }

  async advance(count: number): Promise<void> {
    for (let step = 0; step < count; step++) {
      const cached = this.#cache[0].dims[2];
      const mask = Array(cached + this.#unread.length).fill(1);
      const positions = this.#unread.map((_, index) => cached + index);
      const inputs = [...[this.#unread, mask, positions].map(int64Row), ...this.#cache];
      const outputs = await this.#contender.run(feedsOf(this.#contender, inputs));
      const [logits, ...cache] = this.#contender.outputNames.map((name) => outputs[name]);
      this.#cache = cache;
      this.#unread = [likeliestNext(logits)];
      this.tokens.push(...this.#unread);
    }
  }
}

/** Each runtime's new tokens and its time, the prompt's included. All stop at the same token if time runs out. */
export async function decoding(job: Job & { readonly tokens: number; readonly milliseconds: number }) {
  const contenders = await openChecked(job, [0, PROMPT_DATA_SET]);
  const [ids, , , ...emptyCache] = readValues(job.folder, "input", PROMPT_DATA_SET);
  const prompt = Array.from<number | bigint, number>(ids.data, Number);
  for (const contender of contenders) {
    await new Decoder(contender, prompt.slice(0, WARM_UP_PROMPT), emptyCache).advance(TOKENS_A_TURN);
  }
  const decoders = contenders.map((contender) => new Decoder(contender, prompt, emptyCache));
  const turn = (decoder: Decoder) => millisecondsOf(() => decoder.advance(TOKENS_A_TURN));
  const times = await alternate(decoders, turn, { ...job, rounds: job.tokens / TOKENS_A_TURN });
  const results = decoders.map(({ tokens }, index) => ({ tokens, milliseconds: sum(times[index]) }));
  return byRuntime(contenders, results);
}
