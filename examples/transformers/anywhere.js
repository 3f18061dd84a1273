// The recipe that needs no plug-in and no bundler setting, for Node and Deno too.
import * as ort from "sardonyx/ort";

globalThis[Symbol.for("onnxruntime")] = ort;
const { pipeline } = await import("@huggingface/transformers");
const embed = await pipeline("feature-extraction", "Xenova/all-MiniLM-L6-v2", { device: "auto", dtype: "q8" });

const embedding = await embed("The train to the terminal leaves every hour.", { pooling: "mean", normalize: true });
console.log(embedding.dims, embedding.data.slice(0, 4));
