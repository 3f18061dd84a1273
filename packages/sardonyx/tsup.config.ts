import { library } from "../../tsup.base.ts";

const ENTRIES = [
  "index",
  "image",
  "ort",
  "onnxjs",
  "cli",
  "start",
  "webgl-on-demand",
  "webgpu-on-demand",
].map((name) => `src/${name}.ts`);

export default [
  // The two builds run at once, so neither may clean away the other's file.
  library(ENTRIES, { clean: ["!onnx.min.js"] }),
  library(
    { onnx: "src/onnxjs.ts" },
    {
      format: "iife",
      platform: "browser",
      outExtension: () => ({ js: ".min.js" }),
      minify: true,
      splitting: false,
      clean: false,
      external: [],
      noExternal: [/./],
    },
  ),
];
