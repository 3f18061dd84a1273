export { loadModel } from "./load.ts";
export { loadFile } from "./load-file.ts";
export type { Model } from "./model.ts";
export { decodeTensor, decodeValue } from "./proto/values.ts";
export type { LoadOptions, ModelSource } from "./sources/options.ts";
