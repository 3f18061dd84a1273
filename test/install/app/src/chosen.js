// With only the packages that it needs.
import { readFile } from "node:fs/promises";
import { wasmBackend } from "@sardonyx/backend-wasm";
import { InferenceSession, registerBackend, Tensor } from "@sardonyx/core";
import { loadModel } from "@sardonyx/onnx-loader";

registerBackend(wasmBackend);
const { data, dims } = JSON.parse(await readFile("public/batch.json", "utf8"));
const session = await InferenceSession.create(await loadModel("public/digits.onnx"));
const { probabilities } = await session.run({ pixels: new Tensor("float32", data, dims) });
console.log(JSON.stringify([...probabilities.data.slice(-10)]));
