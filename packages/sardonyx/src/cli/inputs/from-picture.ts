import type { Tensor, ValueInfo } from "@sardonyx/core";
import { describeType, quote } from "@sardonyx/core/plugin";
import { layoutOf } from "../../guesses.ts";
import { CHOICES, type ImageOptions } from "../../image/options.ts";
import { invalid } from "../../invalid.ts";
import { type Arguments, type Flags, parseWholeNumber, UsageError } from "../arguments.ts";

export const PICTURE_FLAGS: Flags = {
  resize: {
    value: "WxH",
    help: "Pictures: the size, if the model leaves it open; one number for a square",
  },
  fit: { value: "NAME", help: "Pictures: stretch (the default), crop or letterbox" },
  filter: { value: "NAME", help: "Pictures: bilinear (the default), bicubic or nearest" },
  channels: { value: "NAME", help: "Pictures: rgb, bgr or grey (default: from the input's dims)" },
  layout: { value: "NAME", help: "Pictures: nchw or nhwc (default: from the input's dims)" },
  mean: { value: "A[,B,C]", help: "Pictures: subtract this from each channel" },
  std: { value: "A[,B,C]", help: "Pictures: then divide by this standard deviation" },
  range: {
    value: "N",
    help: "Pictures: white before that (default: 255 for uint8 or a mean or std above 1, else 1)",
  },
};

export function readPictureOptions(args: Arguments): ImageOptions {
  const sides = args.text("resize")?.split(/[x×]/i) ?? [];
  if (sides.length > 2) {
    throw new UsageError("--resize takes a width and a height, such as 640x480.");
  }
  const [width, height = width] = sides.map((side) => parseWholeNumber(side, "resize", 1));
  return {
    width,
    height,
    fit: args.choice("fit", CHOICES.fit),
    filter: args.choice("filter", CHOICES.filter),
    channels: args.choice("channels", CHOICES.channels),
    layout: args.choice("layout", CHOICES.layout),
    mean: args.numbers("mean"),
    std: args.numbers("std"),
    range: args.amount("range"),
  };
}

function fixedSize(size: number | string): number | undefined {
  return typeof size === "number" ? size : undefined;
}

/** The options that the flags leave open come from the input's type and dims. */
export async function tensorFromPicture(
  file: Uint8Array,
  input: ValueInfo,
  flags: ImageOptions,
): Promise<Tensor> {
  // Only a picture pays for loading the codecs.
  const { decodeImage, imageToTensor } = await import("../../image.ts");
  const picture = await decodeImage(file);

  const dims = input.dims ?? ["?", "?", "?", "?"];
  const layout = flags.layout ?? layoutOf(dims) ?? "nchw";
  const [first, second, third] = (dims.length === 2 ? [1, ...dims] : dims.slice(-3)).map(fixedSize);
  const [count, height, width] =
    layout === "nchw" || dims.length === 2 ? [first, second, third] : [third, first, second];
  if (dims.length < 2 || dims.length > 4 || ![1, 3, undefined].includes(count)) {
    throw invalid(
      `Input ${quote(input.name)} is ${describeType(input)}, which is not a picture of 1 or 3 channels.`,
    );
  }
  const { tensor } = await imageToTensor(picture, {
    ...flags,
    width: flags.width ?? width,
    height: flags.height ?? height,
    channels: flags.channels ?? (count === 1 ? "grey" : "rgb"),
    layout: dims.length === 2 ? "nchw" : layout,
    type: input.type?.includes("int") ? "uint8" : "float32",
  });
  const unwanted = tensor.dims.length - dims.length;
  return tensor.dims.slice(0, unwanted).every((size) => size === 1)
    ? tensor.reshape(tensor.dims.slice(unwanted))
    : tensor;
}
