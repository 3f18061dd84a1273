// Asks a language model a question, on a folder from onnxruntime-genai's model builder:
// `bun generate.js FOLDER`. The folder also needs the model's config.json and
// generation_config.json.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pipeline, TextStreamer } from "@huggingface/transformers";

const folder = resolve(process.argv[2]);
const generate = await pipeline("text-generation", folder, {
  subfolder: "",
  dtype: "fp32", // This only chooses the file's name, model.onnx.
  session_options: { freeDimensionOverrides: { kv_cache_dim: 64 } },
});
generate.tokenizer.chat_template ??= readFileSync(`${folder}/chat_template.jinja`, "utf8");

const streamer = new TextStreamer(generate.tokenizer, { skip_prompt: true });
await generate([{ role: "user", content: "What is the capital of France?" }], {
  max_new_tokens: 32,
  streamer,
});
