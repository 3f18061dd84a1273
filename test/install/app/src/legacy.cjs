// An ONNX.js program in CommonJS, with its one import changed.
const { readFileSync } = require("node:fs");
const { InferenceSession, Tensor } = require("sardonyx/onnxjs");

async function main() {
  const { data, dims } = JSON.parse(readFileSync("public/batch.json", "utf8"));
  const session = new InferenceSession();
  await session.loadModel("public/digits.onnx");
  const outputs = await session.run([new Tensor(data, "float32", dims)]);
  console.log(JSON.stringify([...outputs.get("probabilities").data.slice(-10)]));
}

main();
