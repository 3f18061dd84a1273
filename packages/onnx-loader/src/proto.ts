// ONNX's own messages: for tools that make, edit or save models. Running a model needs none of
// this.

export { onnx } from "./generated/onnx.js";
export type { DecodedModel as ModelProto } from "./proto/decode.ts";
export { identifyMistake } from "./proto/mistakes.ts";
export { tensorOf } from "./proto/tensor.ts";
export {
  type AttributeInput,
  makeModel,
  makeNode,
  makeTensor,
  makeValueInfo,
} from "./writing/make.ts";
export { decodeModelProto, loadModelProto, readFiles, readModelProto } from "./writing/read.ts";
export {
  type EncodedModel,
  encodeModelProto,
  encodeWithExternalData,
  fitsOneFile,
} from "./writing/write.ts";
