// One runtime on one task in a page. The bundler decides what these two names stand for.

import * as transformers from "@huggingface/transformers";
import * as ort from "onnxruntime-web/webgpu";
import { openTask } from "./tasks.js";

globalThis.openJob = async (job) => {
  Object.assign(ort.env.wasm, {
    wasmPaths: "/onnxruntime/",
    numThreads: job.sessionOptions.intraOpNumThreads,
  });
  const readJson = async (url) => (await fetch(url)).json();
  globalThis.runJob = await openTask({ ...job, folder: "/models", transformers, ort, readJson });
  const wantsGpu = job.sessionOptions.executionProviders.includes("webgpu");
  if (wantsGpu && !ort.env.webgpu.device) throw new Error("The provider webgpu was skipped.");
};
