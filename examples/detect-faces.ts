// A server that takes a JPEG or PNG and answers with the boxes of the faces in it. The model is
// UltraFace: models/onnx/version-RFB-320.onnx of
// https://github.com/Linzaer/Ultra-Light-Fast-Generic-Face-Detector-1MB
//
//   bun examples/detect-faces.ts version-RFB-320.onnx
//   curl localhost:3000 -F picture=@photo.jpg

import { InferenceSession, SardonyxError } from "sardonyx";
import { imageToTensor, nonMaxSuppression } from "sardonyx/image";

if (!Bun.argv[2]) throw new Error("Usage: bun examples/detect-faces.ts MODEL");
const session = await InferenceSession.create(Bun.argv[2], { cache: true });

async function detectFaces(picture: Blob) {
  const { tensor, toPicture } = await imageToTensor(picture, {
    width: 320,
    height: 240,
    mean: 127,
    std: 128,
  });
  const outputs = await session.run({ input: tensor });
  // Each candidate has two scores (background, face) and four corners, from 0 to 1.
  const scores = outputs.scores.data as Float32Array;
  const corners = outputs.boxes.data as Float32Array;
  const candidates = Array.from({ length: outputs.boxes.dims[1] }, (_, index) => ({
    score: scores[2 * index + 1],
    box: corners.subarray(4 * index, 4 * index + 4),
  }));
  const faces = nonMaxSuppression(candidates, { scoreThreshold: 0.7, iouThreshold: 0.3 });
  return faces.map(({ score, box }) => ({
    score,
    box: toPicture(box, { normalised: true }).map(Math.round),
  }));
}

const server = Bun.serve({
  hostname: "127.0.0.1",
  maxRequestBodySize: 20_000_000,
  async fetch(request) {
    const picture = (await request.formData().catch(() => undefined))?.get("picture");
    if (picture instanceof Blob) return Response.json(await detectFaces(picture));
    return Response.json({ error: 'Post a form with a file named "picture".' }, { status: 400 });
  },
  error(error) {
    const isBadPicture = error instanceof SardonyxError && error.code === "INVALID_ARGUMENT";
    return Response.json({ error: error.message }, { status: isBadPicture ? 400 : 500 });
  },
});
console.log(`Post pictures to ${server.url}`);
