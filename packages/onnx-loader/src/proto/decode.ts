import { MAX_NESTING, messageOf } from "@sardonyx/core/plugin";
import { invalid, unsupported } from "../errors.ts";
import { onnx } from "../generated/onnx.js";
import type { SourceFile } from "../sources/read.ts";
import { identifyMistake } from "./mistakes.ts";
import protobuf from "./protobuf-reader.js";
import { WeightReader } from "./reader.ts";

export type DecodedModel = onnx.ModelProto & { graph: onnx.GraphProto };

/** Every writer begins with `ir_version`. */
const FIRST_BYTE = 0x08;

/**
 * A subgraph takes three messages: node, attribute and graph. The rest is for the types and tensors
 * of the innermost.
 */
const MOST_NESTED_MESSAGES = 3 * MAX_NESTING + 32;

/**
 * protobufjs has one limit for the whole program, so it is raised only while a model is read or
 * written.
 */
export function withDeepNesting<T>(limits: { recursionLimit: number }, work: () => T): T {
  const usual = limits.recursionLimit;
  limits.recursionLimit = MOST_NESTED_MESSAGES;
  try {
    return work();
  } finally {
    limits.recursionLimit = usual;
  }
}

export function decodeModel({ bytes, isOwned }: SourceFile, Reader = WeightReader): DecodedModel {
  // Asked first, since decoding may move bytes.
  const mistake = identifyMistake(bytes);
  const refuse = (problem: string, cause?: unknown) => {
    if (mistake) return invalid(`This is not an ONNX model. The file is ${mistake}.`, cause);
    const verdict =
      bytes[0] === FIRST_BYTE ? "The model is truncated or damaged" : "This is not an ONNX model";
    return invalid(`${verdict}: ${problem}.`, cause);
  };

  const reader = new Reader(bytes, isOwned);
  let proto: onnx.ModelProto;
  try {
    proto = withDeepNesting(protobuf.Reader, () => onnx.ModelProto.decode(reader));
  } catch (error) {
    if (!mistake && /depth/.test(messageOf(error))) {
      throw unsupported(`Subgraphs or types are nested more than ${MAX_NESTING} deep.`);
    }
    const isCutShort = error instanceof RangeError && reader.len === bytes.length;
    const where = `byte ${reader.pos} of ${bytes.length}`;
    throw refuse(
      `the data at ${where} ${isCutShort ? "runs past the end of the file" : "cannot be decoded"}`,
      error,
    );
  }
  if (!proto.graph) throw refuse(`its ${bytes.length} bytes hold no graph`);
  if (proto.graph.output.length === 0) throw refuse("its graph has no outputs");
  return proto as DecodedModel;
}
