import { invalid } from "../invalid.ts";

/** The first of each is the default. */
export const CHOICES = {
  fit: ["stretch", "crop", "letterbox"],
  filter: ["bilinear", "bicubic", "nearest"],
  channels: ["rgb", "bgr", "grey"],
  layout: ["nchw", "nhwc"],
  type: ["float32", "float16", "uint8"],
} as const;

type Choice<Name extends keyof typeof CHOICES> = (typeof CHOICES)[Name][number];

/** One number for all channels, or one for each. */
type PerChannel = number | readonly number[];

export interface ImageOptions {
  /** With neither, the picture keeps its size. With one, it keeps its proportions. */
  readonly width?: number;
  readonly height?: number;
  /** How other proportions are met: by stretching, by cropping to the centre, or by padding. */
  readonly fit?: Choice<"fit">;
  readonly filter?: Choice<"filter">;
  readonly channels?: Choice<"channels">;
  readonly layout?: Choice<"layout">;
  readonly type?: Choice<"type">;
  /**
   * The value of white before `mean` and `std`. Left out: 255 for uint8 or if a mean or std is
   * above 1, or else 1.
   */
  readonly range?: number;
  /** Each value becomes `(value - mean) / std`. Lists are in the order of `channels`. */
  readonly mean?: PerChannel;
  readonly std?: PerChannel;
  /**
   * What shows through transparent pixels, as red, green and blue from 0 to 255. Left out: white.
   */
  readonly background?: PerChannel;
  /**
   * The colour of a letterbox's bars, likewise. Left out: 114, the grey that YOLO models are
   * trained with.
   */
  readonly padding?: PerChannel;
  /**
   * An array of the tensor's type and length to fill, in place of a new one. For float16, a
   * Uint16Array will do.
   */
  readonly into?: ArrayBufferView;
}

function choose<Name extends keyof typeof CHOICES>(
  options: ImageOptions,
  name: Name,
): Choice<Name> {
  const choices: readonly string[] = CHOICES[name];
  const choice = options[name] ?? choices[0];
  if (choices.includes(choice)) return choice as Choice<Name>;
  throw invalid(`Option "${name}" must be one of ${choices.join(", ")}, not ${choice}.`);
}

function spread(name: string, given: PerChannel, count: number): number[] {
  const values = typeof given === "number" ? [given] : Array.from(given);
  if (!values.every(Number.isFinite) || (values.length !== 1 && values.length !== count)) {
    throw invalid(
      `Option "${name}" must be one number${count > 1 ? ` or ${count}` : ""}, not [${values.join(", ")}].`,
    );
  }
  return values.length === 1 ? new Array<number>(count).fill(values[0]) : values;
}

function side(name: string, size: number | undefined): number | undefined {
  if (size === undefined || (Number.isInteger(size) && size > 0)) return size;
  throw invalid(`Option "${name}" must be a whole number from 1 up, not ${size}.`);
}

/** Checks the options, and fills in the defaults. */
export function resolveOptions(options: ImageOptions) {
  const channels = choose(options, "channels");
  const type = choose(options, "type");
  const count = channels === "grey" ? 1 : 3;
  const mean = spread("mean", options.mean ?? 0, count);
  const std = spread("std", options.std ?? 1, count);
  if (std.includes(0)) throw invalid('Option "std" must not be 0.');
  const isInBytes = type === "uint8" || [...mean, ...std].some((value) => value > 1);
  return {
    width: side("width", options.width),
    height: side("height", options.height),
    fit: choose(options, "fit"),
    filter: choose(options, "filter"),
    layout: choose(options, "layout"),
    channels,
    type,
    mean,
    std,
    range: spread("range", options.range ?? (isInBytes ? 255 : 1), 1)[0],
    background: spread("background", options.background ?? 255, 3),
    padding: spread("padding", options.padding ?? 114, 3),
  };
}

export type Settings = ReturnType<typeof resolveOptions>;
