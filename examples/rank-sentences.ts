// Ranks sentences by how close their meaning is to a query's, with all-MiniLM-L6-v2 from the
// Hugging Face Hub.
//
//   bun examples/rank-sentences.ts [QUERY SENTENCE...]
//   deno run -A examples/rank-sentences.ts [QUERY SENTENCE...]
//
// The first run downloads 90 MB into ~/.cache/sardonyx. Later ones also work offline.

import process from "node:process";
import { Tokenizer } from "@huggingface/tokenizers";
import { InferenceSession, loadFile, Tensor } from "sardonyx";

const HUB = process.env.HF_ENDPOINT ?? "https://huggingface.co";
const FOLDER = `${HUB}/Xenova/all-MiniLM-L6-v2/resolve/main`;
/** The model was trained on texts up to this long. */
const MOST_TOKENS = 256;

const DEFAULT_TEXTS = [
  "How do I bake bread?",
  "The train to Lisbon leaves at noon.",
  "Knead the dough, let it rise, and put it in a hot oven.",
  "Our cat sleeps on the keyboard.",
  "A good soup starts with onions.",
];

async function downloadJson(path: string): Promise<object> {
  return JSON.parse(new TextDecoder().decode(await loadFile(`${FOLDER}/${path}`, { cache: true })));
}

/** The mean of the tokens' vectors, scaled to length 1, so that a dot product is a cosine. */
async function embed(
  text: string,
  tokenizer: Tokenizer,
  session: InferenceSession,
): Promise<number[]> {
  const all: number[] = tokenizer.encode(text).ids;
  // The last token marks the end, so it stays.
  const ids = [...all.slice(0, -1).slice(0, MOST_TOKENS - 1), ...all.slice(-1)];
  const row = (values: number[]) => new Tensor("int64", values, [1, values.length]);
  const { last_hidden_state: tokens } = await session.run({
    input_ids: row(ids),
    attention_mask: row(ids.map(() => 1)),
    token_type_ids: row(ids.map(() => 0)),
  });

  const sum = new Array<number>(tokens.dims[2]).fill(0);
  for (const [index, value] of (tokens.data as Float32Array).entries()) {
    sum[index % sum.length] += value;
  }
  const length = Math.hypot(...sum);
  return sum.map((value) => value / length);
}

const [query, ...sentences] = process.argv.length > 2 ? process.argv.slice(2) : DEFAULT_TEXTS;
if (sentences.length === 0) sentences.push(...DEFAULT_TEXTS.slice(1));

const tokenizer = new Tokenizer(
  await downloadJson("tokenizer.json"),
  await downloadJson("tokenizer_config.json"),
);
const session = await InferenceSession.create(`${FOLDER}/onnx/model.onnx`, { cache: true });

const wanted = await embed(query, tokenizer, session);
const ranking = [];
for (const sentence of sentences) {
  const vector = await embed(sentence, tokenizer, session);
  ranking.push({
    sentence,
    similarity: vector.reduce((sum, value, index) => sum + value * wanted[index], 0),
  });
}
await session.release();

console.log(query);
for (const { sentence, similarity } of ranking.sort((a, b) => b.similarity - a.similarity)) {
  console.log(`${similarity.toFixed(3).padStart(7)}  ${sentence}`);
}
