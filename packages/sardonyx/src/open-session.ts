import type { Graph, InferenceSession, SessionOptions } from "@sardonyx/core";
import { createWhileLoading } from "@sardonyx/core/internal";
import type { LoadOptions, Model, ModelSource } from "@sardonyx/onnx-loader";
import { openModel, type StreamedModel } from "@sardonyx/onnx-loader/internal";

/**
 * Creates a session that loads its model for itself, so that the weights go from their source
 * straight into a backend. `adapt` sees the model first, and may change its inputs and outputs.
 */
export async function openSession(
  Session: typeof InferenceSession,
  source: ModelSource,
  options: SessionOptions & LoadOptions,
  adapt: (model: Model) => Graph = (model) => model,
): Promise<InferenceSession> {
  let model: StreamedModel | undefined;
  let session: InferenceSession | undefined;
  try {
    session = await createWhileLoading(Session, options, async (checkRoom) => {
      model = await openModel(source, options, checkRoom);
      return { graph: adapt(model.graph), close: model.close };
    });
    model?.finish();
    return session;
  } catch (error) {
    model?.close();
    await session?.release();
    throw error;
  }
}
