// An ordinary Transformers.js program, which knows nothing of Sardonyx. In this folder, after
// `bun install`:
//
//   bun search.js    runs it on Bun
//   bun serve.js     serves it as a page
import { cos_sim, pipeline } from "@huggingface/transformers";

const question = "How do I get to the airport?";
const answers = [
  "Bake it for forty minutes.",
  "The train to the terminal leaves every hour.",
  "She sings in a choir.",
];

const embed = await pipeline("feature-extraction", "Xenova/all-MiniLM-L6-v2");
const [wanted, ...vectors] = (
  await embed([question, ...answers], { pooling: "mean", normalize: true })
).tolist();
const ranked = answers.map((answer, index) => ({ answer, score: cos_sim(wanted, vectors[index]) }));
ranked.sort((a, b) => b.score - a.score);

const lines = [
  question,
  ...ranked.map(({ answer, score }) => `${score.toFixed(2).padStart(6)}  ${answer}`),
];
if (globalThis.document) document.querySelector("pre").textContent = lines.join("\n");
else console.log(lines.join("\n"));
