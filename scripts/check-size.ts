// Bundles core, the ONNX loader and the wasm backend from the built packages as a web app would, and checks the size.
import { join } from "node:path";
import { gzipSync } from "node:zlib";

const BUDGET_BYTES = 200_000;

// Re-exports keep the whole public API in the bundle, whichever part of it an app would use.
const APP = ["core", "onnx-loader", "backend-wasm"].map((name) => `export * from "@sardonyx/${name}";`).join("\n");

function kilobytes(bytes: number): string {
  return `${(bytes / 1000).toFixed(1)} kB`;
}

const entry = join(import.meta.dirname, "app.js");
const { outputs } = await Bun.build({ entrypoints: [entry], files: { [entry]: APP }, target: "browser", minify: true });

let minified = 0;
let gzipped = 0;
for (const output of outputs) {
  minified += output.size;
  gzipped += gzipSync(await output.arrayBuffer(), { level: 9 }).length;
}

const figures = `${kilobytes(gzipped)} gzipped (${kilobytes(minified)} minified)`;
console.log(`core + onnx-loader + backend-wasm, with its wasm: ${figures}. The budget is ${kilobytes(BUDGET_BYTES)}.`);
if (gzipped > BUDGET_BYTES) {
  console.error(`That is ${gzipped - BUDGET_BYTES} bytes too many.`);
  process.exitCode = 1;
}
