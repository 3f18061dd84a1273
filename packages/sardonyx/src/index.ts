import { cpuBackend } from "@sardonyx/backend-cpu";
import { nativeBackend } from "@sardonyx/backend-native";
import { wasmBackend } from "@sardonyx/backend-wasm";
import type { WebgpuOptions } from "@sardonyx/backend-webgpu";
import { type Backend, registerBackend } from "@sardonyx/core";
import { webglBackend } from "#webgl";
import { createWebgpuBackend as createOnThisHost, webgpuBackend } from "#webgpu";

registerBackend(nativeBackend);
registerBackend(webgpuBackend);
registerBackend(webglBackend);
registerBackend(wasmBackend);
registerBackend(cpuBackend);

/** The backend "webgpu" on a device of your choice. Pass it to `registerBackend`. */
export const createWebgpuBackend: (options?: WebgpuOptions) => Backend = createOnThisHost;

export {
  type AttributeValue,
  type Backend,
  type CustomOperator,
  type DataOf,
  type DataType,
  type DeviceFeeds,
  DeviceTensor,
  type ErrorCode,
  type Feed,
  type Feeds,
  type GpuFeed,
  type Graph,
  type GraphNode,
  type HostValue,
  type NodeExplanation,
  type NodeTime,
  type RunOptions,
  registerBackend,
  registerOperator,
  SardonyxError,
  Tensor,
  type TensorLike,
  type TypedSession,
  type ValueInfo,
  type ValueType,
  type Warning,
} from "@sardonyx/core";
export { type DiffOptions, type DiffReport, diffBackends } from "@sardonyx/core/diff";
export {
  type LoadOptions,
  loadFile,
  loadModel,
  type Model,
  type ModelSource,
} from "@sardonyx/onnx-loader";
export { InferenceSession, type SessionOptions } from "./session.ts";
export type { WebgpuOptions };
