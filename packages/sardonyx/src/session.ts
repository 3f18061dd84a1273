import { type SessionOptions as CoreOptions, InferenceSession as CoreSession, type Graph } from "@sardonyx/core";
import { type LoadOptions, loadModel, type ModelSource } from "@sardonyx/onnx-loader";

export interface SessionOptions extends CoreOptions, LoadOptions {}

function isLoaded(model: Graph | ModelSource): model is Graph {
  return Array.isArray((model as Partial<Graph> | null | undefined)?.nodes);
}

/** A model that is ready to run. */
export class InferenceSession extends CoreSession {
  /** Takes a path, a URL, bytes, a Blob, a Response, or a model that `loadModel` returned. */
  static override async create(model: Graph | ModelSource, options: SessionOptions = {}): Promise<InferenceSession> {
    const graph = isLoaded(model) ? model : await loadModel(model, options);
    // biome-ignore lint/complexity/noThisInStatic: through `super`, the session is an instance of this class.
    return super.create(graph, options);
  }
}
