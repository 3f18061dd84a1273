import { Tensor } from "@sardonyx/core";
import { cast } from "@sardonyx/core/plugin";
import { decodeImage, type ImageFile } from "./decode.ts";
import { boxInPicture, framePicture } from "./frame.ts";
import { type ImageOptions, resolveOptions, type Settings } from "./options.ts";
import { type Box, checkPicture, clamp, type Picture } from "./picture.ts";
import { newValues, RGB, resample } from "./resample.ts";

export interface ImageTensor {
  /** A batch of one. */
  readonly tensor: Tensor;
  /**
   * Maps corners in the tensor's pixels, or with `normalised` in fractions of its sides, to the upright picture's
   * pixels. The box is clipped to the picture.
   */
  toPicture(box: ArrayLike<number>, options?: { readonly normalised?: boolean }): Box;
}

/** Each channel's share of red, green and blue. Grey is the luma of ITU-R BT.601, as in Pillow and OpenCV. */
const RED = [1, 0, 0];
const GREEN = [0, 1, 0];
const BLUE = [0, 0, 1];
const SHARES = { rgb: [RED, GREEN, BLUE], bgr: [BLUE, GREEN, RED], grey: [[0.299, 0.587, 0.114]] };

async function readPicture(source: Picture | ImageFile): Promise<Picture> {
  const { width, height, data } = (source ?? {}) as Partial<Picture>;
  if (width === undefined || height === undefined || data === undefined) return decodeImage(source as ImageFile);
  return checkPicture({ width, height, data });
}

function arrange(pixels: Float32Array, { channels, layout, range, mean, std }: Settings): Float32Array {
  const area = pixels.length / RGB;
  const count = SHARES[channels].length;
  const [channelStride, pixelStride] = layout === "nchw" ? [area, 1] : [1, count];
  const values = newValues(area * count);
  for (const [channel, [red, green, blue]] of SHARES[channels].entries()) {
    for (let pixel = 0, from = 0; pixel < area; pixel++, from += RGB) {
      // The bicubic filter overshoots at edges.
      const level = clamp(red * pixels[from] + green * pixels[from + 1] + blue * pixels[from + 2], 0, 255);
      values[channel * channelStride + pixel * pixelStride] = ((level * range) / 255 - mean[channel]) / std[channel];
    }
  }
  return values;
}

/** Makes a model's input from ImageData, or from a JPEG or PNG file. */
export async function imageToTensor(source: Picture | ImageFile, options: ImageOptions = {}): Promise<ImageTensor> {
  const settings = resolveOptions(options);
  const picture = await readPicture(source);
  const frame = framePicture(picture, settings);
  const values = arrange(resample(picture, frame, settings), settings);

  const { type, layout, channels } = settings;
  const [count, height, width] = [SHARES[channels].length, frame.y.size, frame.x.size];
  const dims = layout === "nchw" ? [1, count, height, width] : [1, height, width, count];
  const tensor =
    type === "uint8" ? new Tensor(type, new Uint8ClampedArray(values), dims) : new Tensor("float32", values, dims);
  return {
    tensor: cast(tensor, type),
    toPicture: (box, { normalised = false } = {}) => boxInPicture(frame, box, normalised),
  };
}
