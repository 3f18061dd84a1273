// Bun loads this first (see bunfig.toml), and then gives Sardonyx to whatever asks for
// onnxruntime-node.
import * as ort from "sardonyx/ort";

Bun.plugin({
  name: "sardonyx",
  setup: (build) => build.module("onnxruntime-node", () => ({ exports: ort, loader: "object" })),
});
