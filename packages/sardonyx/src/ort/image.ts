// Pixels to tensors and back, by onnxruntime's options and formulas.

import { Tensor } from "@sardonyx/core";
import { describeType, valuesOf } from "@sardonyx/core/plugin";
import { framePicture } from "../image/frame.ts";
import { resolveOptions } from "../image/options.ts";
import { checkPicture, type Picture, RGBA } from "../image/picture.ts";
import { RGB, resample } from "../image/resample.ts";
import { invalid } from "../invalid.ts";
import { type ImageSource, isImageElement, pictureOf } from "./canvas.ts";

const FORMATS = ["RGB", "RGBA", "BGR", "RBG"] as const;
type Format = (typeof FORMATS)[number];

/** One number, or one each for red, green, blue and perhaps alpha. */
type PerColour = number | readonly number[];

interface CommonOptions {
  readonly tensorLayout?: "NCHW" | "NHWC";
  readonly norm?: { readonly mean?: PerColour; readonly bias?: PerColour };
}

export interface FromImageOptions extends CommonOptions {
  readonly resizedWidth?: number;
  readonly resizedHeight?: number;
  readonly tensorFormat?: Format;
  readonly dataType?: "float32" | "uint8";
}

export interface ToImageOptions extends CommonOptions {
  readonly format?: Format;
}

const OPAQUE = 255;
const ALPHA = 3;

function checkChoice(name: string, choice: string, choices: readonly string[]): void {
  if (!choices.includes(choice)) {
    throw invalid(`Option "${name}" must be one of ${choices.join(", ")}, not ${choice}.`);
  }
}

function isPlanar({ tensorLayout = "NCHW" }: CommonOptions): boolean {
  checkChoice("tensorLayout", tensorLayout, ["NCHW", "NHWC"]);
  return tensorLayout === "NCHW";
}

/** For each of the tensor's channels: its place in a pixel, and its normalisation. */
function channelsOf(format: Format, { norm }: CommonOptions, type: string) {
  const pick = (values: PerColour | undefined, colour: number) =>
    typeof values === "number" ? values : values?.[colour];
  return [...format].map((letter) => {
    const colour = "RGBA".indexOf(letter);
    const mean = pick(norm?.mean, colour) ?? (type === "uint8" ? 1 : 255);
    return { colour, mean, bias: pick(norm?.bias, colour) ?? 0 };
  });
}

/** Alpha is resized as a picture of its own, since `resample` would blend it with a background. */
function resize(picture: Picture, width: number, height: number): Picture {
  const settings = resolveOptions({ width, height });
  const resizePart = (levelAt: (index: number) => number) => {
    const data = picture.data.map((_, index) => (index % RGBA === ALPHA ? OPAQUE : levelAt(index)));
    return resample({ ...picture, data }, framePicture(picture, settings), settings);
  };
  const colours = resizePart((index) => picture.data[index]);
  const alpha = resizePart((index) => picture.data[index - (index % RGBA) + ALPHA]);
  const data = new Uint8ClampedArray(width * height * RGBA);
  for (let pixel = 0; pixel < width * height; pixel++) {
    for (let colour = 0; colour < RGB; colour++) {
      data[pixel * RGBA + colour] = colours[pixel * RGB + colour];
    }
    data[pixel * RGBA + ALPHA] = alpha[pixel * RGB];
  }
  return { width, height, data };
}

export async function readImage(
  image: ImageSource,
  options: FromImageOptions,
): Promise<Tensor<"float32" | "uint8">> {
  // onnxruntime keeps the alpha of an element, and of nothing else.
  const { tensorFormat = isImageElement(image) ? "RGBA" : "RGB", dataType = "float32" } = options;
  checkChoice("tensorFormat", tensorFormat, FORMATS);
  checkChoice("dataType", dataType, ["float32", "uint8"]);
  const original = checkPicture(await pictureOf(image));
  const { resizedWidth: width = original.width, resizedHeight: height = original.height } = options;
  const { data } =
    width === original.width && height === original.height
      ? original
      : resize(original, width, height);

  const channels = channelsOf(tensorFormat, options, dataType);
  const area = width * height;
  const [channelStride, pixelStride] = isPlanar(options) ? [area, 1] : [1, channels.length];
  const values = new (dataType === "uint8" ? Uint8ClampedArray : Float32Array)(
    area * channels.length,
  );
  for (const [channel, { colour, mean, bias }] of channels.entries()) {
    for (let pixel = 0; pixel < area; pixel++) {
      values[channel * channelStride + pixel * pixelStride] =
        (data[pixel * RGBA + colour] + bias) / mean;
    }
  }
  const dims = isPlanar(options)
    ? [1, channels.length, height, width]
    : [1, height, width, channels.length];
  return new Tensor(dataType, values, dims);
}

/** The first image of a batch. */
export function writeImage(tensor: Tensor, options: ToImageOptions): Picture {
  const { format = "RGB" } = options;
  checkChoice("format", format, FORMATS);
  const { dims, type, size } = tensor;
  const [count, height, width] = (isPlanar(options) ? [1, 2, 3] : [3, 1, 2]).map(
    (axis) => dims[axis],
  );
  if (
    dims.length !== 4 ||
    size === 0 ||
    type === "string" ||
    count < format.length ||
    count > RGBA
  ) {
    throw invalid(
      `A tensor of ${describeType(tensor)} is no ${format} image in ${options.tensorLayout ?? "NCHW"} layout.`,
    );
  }
  const values = valuesOf(tensor);
  const area = width * height;
  const [channelStride, pixelStride] = isPlanar(options) ? [area, 1] : [1, count];
  const data = new Uint8ClampedArray(area * RGBA).fill(OPAQUE);
  for (const [channel, { colour, mean, bias }] of channelsOf(format, options, type).entries()) {
    for (let pixel = 0; pixel < area; pixel++) {
      data[pixel * RGBA + colour] =
        (Number(values[channel * channelStride + pixel * pixelStride]) - bias) * mean;
    }
  }
  return { width, height, data };
}
