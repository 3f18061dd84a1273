import {
  type SessionOptions as CoreOptions,
  InferenceSession as CoreSession,
  type Graph,
  type TypedSession,
} from "@sardonyx/core";
import type { LoadOptions, ModelSource } from "@sardonyx/onnx-loader";
import { openSession } from "./open-session.ts";

export interface SessionOptions extends CoreOptions, LoadOptions {}

function isLoaded(model: Graph | ModelSource): model is Graph {
  return Array.isArray((model as Partial<Graph> | null | undefined)?.nodes);
}

/** A model that is ready to run. */
export class InferenceSession extends CoreSession {
  /** Takes a path, a URL, bytes, a Blob, a Response, or a model that `loadModel` returned. */
  static override create(
    model: Graph | ModelSource,
    options?: SessionOptions,
  ): Promise<InferenceSession>;
  /**
   * Takes the types that `sardonyx inspect --types` prints. Nothing checks that they are this
   * model's.
   */
  static override create<Inputs, Outputs>(
    model: Graph | ModelSource,
    options?: SessionOptions,
  ): Promise<TypedSession<Inputs, Outputs>>;
  static override async create(
    model: Graph | ModelSource,
    options: SessionOptions = {},
  ): Promise<InferenceSession> {
    // biome-ignore lint/complexity/noThisInStatic: a subclass gets an instance of itself.
    return isLoaded(model) ? super.create(model, options) : openSession(this, model, options);
  }
}
