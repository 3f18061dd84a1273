// A picture as a model's input.
import type { Tensor } from "@sardonyx/core";
import { cast, generate } from "@sardonyx/core/plugin";
import type { ImageOptions, ImageTensor } from "sardonyx/image";
import type { GivenFile } from "./files.ts";
import { pictureAxes } from "./guesses.ts";

/** How models expect their pixels. The file does not say, so the user chooses. */
const SCALINGS = {
  unit: {},
  signed: { mean: 0.5, std: 0.5 },
  imagenet: { mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] },
  bytes: { range: 255 },
  caffe: { channels: "bgr", mean: [104, 117, 123] },
} satisfies Record<string, ImageOptions>;

export interface PictureChoice {
  readonly file: GivenFile;
  readonly scaling: keyof typeof SCALINGS;
  readonly fit: ImageOptions["fit"];
}

export interface FedPicture extends ImageTensor {
  readonly pixels: ImageData;
  /** The size at which the model sees it. */
  readonly width: number;
  readonly height: number;
}

/**
 * A camera's full size would cost seconds and hundreds of megabytes, for detail that no model sees.
 */
const LONGEST_SIDE = 1600;

/** The browser decodes it, since it knows more formats than `decodeImage` does. */
export function decodeBitmap({ path, data }: GivenFile): Promise<ImageBitmap> {
  return createImageBitmap(data).catch((cause) => {
    throw new Error(`${path} is not a picture that this browser can read.`, { cause });
  });
}

async function decode(file: GivenFile): Promise<ImageData> {
  const bitmap = await decodeBitmap(file);
  const scale = Math.min(1, LONGEST_SIDE / Math.max(bitmap.width, bitmap.height));
  const [width, height] = [Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale)];
  const context = new OffscreenCanvas(width, height).getContext(
    "2d",
  ) as OffscreenCanvasRenderingContext2D;
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, width, height);
  bitmap.close();
  return context.getImageData(0, 0, width, height);
}

function forGrey({ mean, std, range }: ImageOptions): ImageOptions {
  // The green channel is the closest to grey.
  const green = (values: ImageOptions["mean"]) => (typeof values === "object" ? values[1] : values);
  return { channels: "grey", mean: green(mean), std: green(std), range };
}

/** Makes a tensor of the given type and dims. Every item of a batch gets the same picture. */
export async function feedPicture(
  choice: PictureChoice,
  type: Tensor["type"],
  dims: number[],
): Promise<FedPicture> {
  const axes = pictureAxes(dims);
  if (!axes) throw new Error(`The size [${dims.join(", ")}] is too small for a picture.`);
  const { imageToTensor } = await import("sardonyx/image");
  const pixels = await decode(choice.file);
  const [width, height] = [dims[axes.width], dims[axes.height]];
  const scaling = SCALINGS[type === "uint8" ? "bytes" : choice.scaling];
  const { tensor, toPicture } = await imageToTensor(pixels, {
    ...(dims[axes.channels] === 1 ? forGrey(scaling) : scaling),
    width,
    height,
    fit: choice.fit,
    layout: axes.layout,
  });
  const batch = generate("float32", dims, (index) => tensor.data[index % tensor.size]);
  return { tensor: cast(batch, type), toPicture, pixels, width, height };
}
