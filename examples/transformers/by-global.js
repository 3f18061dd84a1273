// The recipe for Node and Deno, which needs no plug-in: `node by-global.js`.
import * as ort from "sardonyx/ort";

globalThis[Symbol.for("onnxruntime")] = ort;
const { pipeline } = await import("@huggingface/transformers");
const embed = await pipeline("feature-extraction", "Xenova/all-MiniLM-L6-v2", {
  device: "auto",
  dtype: "q8",
});

const embedding = await embed("The train to the terminal leaves every hour.", {
  pooling: "mean",
  normalize: true,
});
console.log(embedding.dims, embedding.data.slice(0, 4));
