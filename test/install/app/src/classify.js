// What every host runs: one model, through each of the three APIs.
import { InferenceSession, Tensor } from "sardonyx";
import { imageToTensor } from "sardonyx/image";
import * as onnx from "sardonyx/onnxjs";
import * as ort from "sardonyx/ort";

/** Enough work for a second thread to be started. */
const BATCH = 64;

const lastRowOf = ({ data }) => [...data.slice(-10)];

export async function batchOf(picture) {
  const { tensor } = await imageToTensor(picture, { width: 28, height: 28, channels: "grey" });
  const data = new Float32Array(BATCH * tensor.size).map(
    (_, index) => tensor.data[index % tensor.size],
  );
  return { data, dims: [BATCH, 1, 28, 28] };
}

export async function withSardonyx(model, { data, dims }, options) {
  const session = await InferenceSession.create(model, options);
  const { probabilities } = await session.run({ pixels: new Tensor("float32", data, dims) });
  const backends = [...new Set(session.explain().map(({ backend }) => backend))];
  await session.release();
  return { backends, probabilities: lastRowOf(probabilities) };
}

async function withOrt(model, { data, dims }) {
  const session = await ort.InferenceSession.create(model);
  const { probabilities } = await session.run({ pixels: new ort.Tensor("float32", data, dims) });
  await session.release();
  return lastRowOf(probabilities);
}

async function withOnnxJs(model, { data, dims }) {
  const session = new onnx.InferenceSession();
  await session.loadModel(model);
  const outputs = await session.run([new onnx.Tensor(data, "float32", dims)]);
  return lastRowOf(outputs.get("probabilities"));
}

export async function classify(model, picture, options) {
  const batch = await batchOf(picture);
  const { backends, probabilities } = await withSardonyx(model, batch, { threads: 2, ...options });
  return {
    backends,
    answers: [probabilities, await withOrt(model, batch), await withOnnxJs(model, batch)],
  };
}
