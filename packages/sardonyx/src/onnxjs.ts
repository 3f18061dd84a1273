// ONNX.js's API. Bundled whole, this is also the script-tag build.

import "./index.ts";
import { InferenceSession } from "./onnxjs/session.ts";
import { backend, ENV } from "./onnxjs/settings.ts";
import { Tensor } from "./onnxjs/tensor.ts";

const onnx = { backend, ENV, InferenceSession, Tensor };

// Programs written for ONNX.js use the global even where they import the package.
(globalThis as { onnx?: unknown }).onnx ??= onnx;

export { backend, ENV, InferenceSession, Tensor };

export default onnx;
