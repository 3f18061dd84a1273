// One runtime on one task in a Bun process of its own, since Transformers.js chooses its runtime
// once.
import { dirname } from "node:path";
import { openTask } from "./tasks.js";

const { runtime, example, ...job } = JSON.parse(process.argv[2]);
const entry = Bun.resolveSync(runtime, example);
const ort = await import(entry);

if (runtime === "onnxruntime-web") {
  // Unless it is told where the files are, Transformers.js sends it to a CDN.
  Object.assign(ort.env.wasm, {
    wasmPaths: `${dirname(entry)}/`,
    numThreads: job.sessionOptions.intraOpNumThreads,
  });
}
if (runtime !== "onnxruntime-node") {
  Bun.plugin({
    name: runtime,
    setup: (build) => build.module("onnxruntime-node", () => ({ exports: ort, loader: "object" })),
  });
}
const transformers = await import(Bun.resolveSync("@huggingface/transformers", example));
if (transformers.env.backends.onnx.versions !== ort.env.versions) {
  throw new Error(`Transformers.js is not on ${runtime}.`);
}

const run = await openTask({
  ...job,
  transformers,
  ort,
  readJson: (path) => Bun.file(path).json(),
});
process.on("message", async () => process.send(await run()));
process.send("ready");
