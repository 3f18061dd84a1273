// Only type-checked. Each expected error shows that a type has not decayed to `any`.
import { InferenceSession, Tensor } from "sardonyx";
import { topK } from "sardonyx/image";

const session = await InferenceSession.create("digits.onnx", { backends: ["wasm"] });
const { probabilities } = await session.run({
  pixels: new Tensor("float32", new Float32Array(784), [1, 1, 28, 28]),
});

export const best: number = topK(probabilities, 1)[0].index;

// @ts-expect-error: the data is an array.
export const data: string = probabilities.data;

// @ts-expect-error: there is no such type.
new Tensor("float33", [1]);
