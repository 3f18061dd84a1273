// Pictures to tensors, and results back to pictures. It is an entry of its own, so that only its
// users get the codecs.

export { decodeImage, type ImageFile } from "./image/decode.ts";
export {
  type Detection,
  nonMaxSuppression,
  type SuppressionOptions,
} from "./image/non-max-suppression.ts";
export type { ImageOptions } from "./image/options.ts";
export type { Box, Picture } from "./image/picture.ts";
export {
  type ImageBatch,
  type ImageTensor,
  imagesToTensor,
  imageToTensor,
} from "./image/to-tensor.ts";
export { type RankedClass, topK } from "./image/top-k.ts";
