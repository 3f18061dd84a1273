// A terminal chat with a language model, on a folder from onnxruntime-genai's model builder.
// docs/language-models.md says how to make one.
//
//   bun examples/chat.ts FOLDER
//   deno run -A examples/chat.ts FOLDER

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { Template } from "@huggingface/jinja";
import { Tokenizer } from "@huggingface/tokenizers";
import { type DataType, DeviceTensor, InferenceSession, Tensor } from "sardonyx";

/** A run returns logits for each of its tokens, so a long prompt goes in pieces. */
const TOKENS_A_RUN = 256;
/** A small model can repeat itself without end. */
const LONGEST_ANSWER = 1024;

function fail(message: string): never {
  console.error(printable(message));
  process.exit(1);
}

/** Without the characters that a terminal would obey. */
function printable(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, "");
}

const folder = process.argv[2] ?? fail("usage: chat.ts FOLDER");

function read<T>(name: string, parse: (text: string) => T): T {
  try {
    return parse(readFileSync(join(folder, name), "utf8"));
  } catch (error) {
    fail(
      `${folder} is not a chat model from the model builder. Its ${name}: ${(error as Error).message}`,
    );
  }
}

const { decoder, context_length, eos_token_id } = read("genai_config.json", (text) => {
  const { model } = JSON.parse(text);
  if (!model?.decoder?.filename) throw new Error("it names no decoder.");
  return model;
});
const settings = read("tokenizer_config.json", JSON.parse);
const tokenizer = read("tokenizer.json", (text) => new Tokenizer(JSON.parse(text), settings));
const template =
  settings.chat_template && !existsSync(join(folder, "chat_template.jinja"))
    ? new Template(settings.chat_template)
    : read("chat_template.jinja", (text) => new Template(text));
const session = await InferenceSession.create(join(folder, decoder.filename)).catch(({ message }) =>
  fail(message),
);

// The state is keys and values, and in some models convolutions and recurrences. Each is an input
// and an output.
const pasts = session.inputs.filter(({ name }) => name.startsWith("past"));
const presents = pasts.map(({ name }) => name.replace(/^past(_key_values)?/, "present"));
const positionRank = session.inputs.find(({ name }) => name === "position_ids")?.dims?.length;
const firstSizes: Record<string, number> = {
  batch_size: 1,
  past_sequence_length: 0,
  past_sliding_length: decoder.sliding_window?.window_size,
  kv_cache_dim: decoder.head_size,
};

let state: Record<string, Tensor | DeviceTensor> = {};
/** What the state has seen. */
let seen = { text: "", tokens: 0 };

function replaceState(values: (Tensor | DeviceTensor)[]): void {
  for (const value of Object.values(state)) if (value instanceof DeviceTensor) value.dispose();
  state = Object.fromEntries(pasts.map(({ name }, index) => [name, values[index]]));
}

function forget(): void {
  const zeros = pasts.map(({ type, dims = [] }) => {
    const sizes = dims.map((size) => (typeof size === "number" ? size : firstSizes[size]));
    return new Tensor(type as DataType, new Array(sizes.reduce((a, b) => a * b)).fill(0), sizes);
  });
  replaceState(zeros);
  seen = { text: "", tokens: 0 };
}

/** Adds tokens to the state, and gives the likeliest one to follow. */
async function advance(ids: number[]): Promise<number> {
  const total = seen.tokens + ids.length;
  const feeds: typeof state = {
    ...state,
    input_ids: new Tensor("int64", ids, [1, ids.length]),
    attention_mask: new Tensor("int64", new BigInt64Array(total).fill(1n), [1, total]),
  };
  if (positionRank) {
    // A model that also reads pictures has three positions for each token. In text they are the
    // same.
    const positions = ids.map((_, index) => seen.tokens + index);
    const rows = positionRank === 3 ? [3, 1] : [1];
    feeds.position_ids = new Tensor("int64", new Array(rows[0]).fill(positions).flat(), [
      ...rows,
      ids.length,
    ]);
  }
  const outputs = await session.run(feeds, { keep: presents });
  replaceState(presents.map((name) => outputs[name]));
  seen.tokens = total;

  const { data, dims } = outputs.logits as Tensor;
  const scores = (data as Float32Array).subarray(-dims[2]);
  return scores.reduce((best, score, token) => (score > scores[best] ? token : best), 0);
}

/** Prints the answer as it comes. Gives undefined if the context has no room for all of it. */
async function answer(prompt: string): Promise<string | undefined> {
  // Some templates rewrite earlier turns, and a state cannot be cut back.
  if (seen.tokens === 0 || !prompt.startsWith(seen.text)) forget();
  const { ids } = tokenizer.encode(prompt.slice(seen.text.length), { add_special_tokens: false });
  if (seen.tokens + ids.length >= context_length) return undefined;
  let next = 0;
  while (ids.length > 0) next = await advance(ids.splice(0, TOKENS_A_RUN));

  const tokens: number[] = [];
  let [text, shown] = ["", 0];
  while (![eos_token_id].flat().includes(next) && tokens.length < LONGEST_ANSWER) {
    if (seen.tokens === context_length) return undefined;
    tokens.push(next);
    text = tokenizer.decode(tokens, { clean_up_tokenization_spaces: false });
    // A character can span tokens. Until its last one, it decodes as U+FFFD.
    const whole = text.replace(/\uFFFD+$/, "");
    process.stdout.write(printable(whole.slice(shown)));
    shown = whole.length;
    next = await advance([next]);
  }
  process.stdout.write(text.slice(shown));
  if (tokens.length === LONGEST_ANSWER) {
    console.error(`\nThe answer was cut at ${LONGEST_ANSWER} tokens.`);
  }
  seen.text = prompt + text;
  return text;
}

const messages: { role: string; content: string }[] = [];
const lines = createInterface({ input: process.stdin });
process.stdout.write("> ");
for await (const content of lines) {
  if (content.trim()) {
    messages.push({ role: "user", content });
    const prompt = template.render({ ...settings, messages, add_generation_prompt: true });
    const reply = await answer(prompt).catch(({ message }) => fail(message));
    process.stdout.write("\n");
    if (reply === undefined) {
      console.error(
        `The model's context of ${context_length} tokens is full. A new conversation starts here.`,
      );
      messages.length = 0;
      forget();
    } else messages.push({ role: "assistant", content: reply });
  }
  process.stdout.write("> ");
}
process.stdout.write("\n");
await session.release();
