// What `npm start` runs: the bundled digit classifier, on the bundled picture.

import process from "node:process";
import { fileURLToPath } from "node:url";
import { messageOf } from "@sardonyx/core/plugin";
import { readBytes } from "./cli/files.ts";
import { imageToTensor, topK } from "./image.ts";
import { InferenceSession } from "./index.ts";

function asset(name: string): string {
  return fileURLToPath(new URL(`../assets/${name}`, import.meta.url));
}

async function classifyDigit(): Promise<void> {
  const picture = await readBytes(asset("seven.png"));
  const { tensor } = await imageToTensor(picture, { width: 28, height: 28, channels: "grey" });
  const session = await InferenceSession.create(asset("digits.onnx"), { backends: ["wasm"] });

  const start = performance.now();
  const { probabilities } = await session.run({ pixels: tensor });
  const milliseconds = performance.now() - start;

  const [{ index, score }] = topK(probabilities, 1);
  const backends = new Set(session.explain().map(({ backend }) => backend));
  console.log(`Picture  ${asset("seven.png")}`);
  console.log(`Answer   ${index} (${(100 * score).toFixed(1)}%)`);
  console.log(`Backend  ${[...backends].join(", ")}`);
  console.log(`Time     ${milliseconds.toFixed(2)} ms for the first run`);
  await session.release();
}

classifyDigit().catch((error) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});
