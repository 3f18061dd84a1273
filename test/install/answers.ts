// What the app must answer, from the checkout's cpu backend.
import { expect } from "bun:test";
import { inWorkspace } from "../helpers/hosts.ts";
import { batchOf, withSardonyx } from "./app/src/classify.js";

export const model = await Bun.file(inWorkspace("packages/sardonyx/assets/digits.onnx")).bytes();
export const picture = await Bun.file(inWorkspace("packages/sardonyx/assets/seven.png")).bytes();
export const batch = await batchOf(picture);

const { probabilities } = await withSardonyx(model, batch, { backends: ["cpu"] });
export const RIGHT_ANSWER = probabilities.map((probability) => expect.closeTo(probability, 5));

/** What `classify` gives when all is well. */
export const rightOn = (backend) => ({
  backends: [backend],
  answers: [RIGHT_ANSWER, RIGHT_ANSWER, RIGHT_ANSWER],
});
