import { messageOf } from "@sardonyx/core/plugin";
import { invalid, unsupported } from "../errors.ts";
import { onnx } from "../generated/onnx.js";
import type { SourceFile } from "../sources/read.ts";
import { identifyMistake } from "./mistakes.ts";
import { WeightReader } from "./reader.ts";

export type DecodedModel = onnx.ModelProto & { graph: onnx.GraphProto };

/** Every writer begins with `ir_version`. */
const FIRST_BYTE = 0x08;

export function decodeModel({ bytes, isOwned }: SourceFile): DecodedModel {
  // Asked first, since decoding may move bytes.
  const mistake = identifyMistake(bytes);
  const refuse = (problem: string, cause?: unknown) => {
    if (mistake) return invalid(`This is not an ONNX model. The file is ${mistake}.`, cause);
    const verdict = bytes[0] === FIRST_BYTE ? "The model is truncated or damaged" : "This is not an ONNX model";
    return invalid(`${verdict}: ${problem}.`, cause);
  };

  const reader = new WeightReader(bytes, isOwned);
  let proto: onnx.ModelProto;
  try {
    proto = onnx.ModelProto.decode(reader);
  } catch (error) {
    if (!mistake && /depth/.test(messageOf(error))) {
      throw unsupported("The model is nested beyond protobuf's limit of 100 messages, which is about 30 subgraphs.");
    }
    const isCutShort = error instanceof RangeError && reader.len === bytes.length;
    const where = `byte ${reader.pos} of ${bytes.length}`;
    throw refuse(`the data at ${where} ${isCutShort ? "runs past the end of the file" : "cannot be decoded"}`, error);
  }
  if (!proto.graph) throw refuse(`its ${bytes.length} bytes hold no graph`);
  if (proto.graph.output.length === 0) throw refuse("its graph has no outputs");
  return proto as DecodedModel;
}
