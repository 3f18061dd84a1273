// Checks a detector that was converted with --nms against a folder's detections.json, on both
// runtimes.
//
// usage: bun check-detections.ts MODEL.onnx FOLDER
import assert from "node:assert/strict";
import { join } from "node:path";
import { decodeTensor } from "@sardonyx/onnx-loader";

const [model, folder] = process.argv.slice(2);
const { width, height, detections } = await Bun.file(join(folder, "detections.json")).json();
const { data, dims } = decodeTensor(
  await Bun.file(join(folder, "test_data_set_0/input_0.pb")).bytes(),
);

for (const runtime of ["sardonyx", "onnxruntime-node"]) {
  const { InferenceSession, Tensor } = await import(runtime);
  const session = await InferenceSession.create(model);
  const { boxes, scores, classes } = await session.run({
    input: new Tensor("float32", data, dims),
  });
  await session.release();

  assert.deepEqual(
    Array.from(classes.data, Number),
    detections.map(({ classId }) => classId),
  );
  for (const [index, { box, score }] of detections.entries()) {
    const sides = box.map((side, at) =>
      Math.abs(boxes.data[4 * index + at] * (at % 2 ? height : width) - side),
    );
    const [boxError, scoreError] = [Math.max(...sides), Math.abs(scores.data[index] - score)];
    console.log(
      `${runtime}: box off by ${boxError.toFixed(4)} pixels, score by ${scoreError.toFixed(6)}`,
    );
    assert(boxError <= 1 && scoreError <= 0.01);
  }
}
