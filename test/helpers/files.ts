// Runs ONNX files through the public entry.
import { InferenceSession } from "sardonyx";

export * from "../../packages/core/test/graphs.ts";
export {
  external,
  info,
  localFunction,
  model,
  node,
  subgraph,
  tensor,
  tensorWith,
} from "../../packages/onnx-loader/test/onnx-writer.ts";

export async function runOnce(source, feeds, options) {
  await using session = await InferenceSession.create(source, options);
  return await session.run(feeds);
}
