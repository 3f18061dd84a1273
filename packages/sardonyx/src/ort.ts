// onnxruntime's JavaScript API, for programs that were written for onnxruntime-web or
// onnxruntime-node.

import "./index.ts";
import { env } from "./ort/env.ts";
import { listSupportedBackends } from "./ort/options.ts";
import { InferenceSession } from "./ort/session.ts";
import { Tensor } from "./ort/tensor.ts";

export type { Env } from "./ort/env.ts";
export type { OnnxValue, TypedTensor } from "./ort/tensor.ts";
export { env, InferenceSession, listSupportedBackends, Tensor };

export default { env, InferenceSession, listSupportedBackends, Tensor };
