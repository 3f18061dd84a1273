import { SardonyxError } from "@sardonyx/core";
import { printable } from "@sardonyx/core/plugin";
import type { LoadOptions, ModelSource } from "@sardonyx/onnx-loader";

export interface NmsOptions {
  /** A box is kept only if its score is above this. Left out: 0.25. */
  readonly scoreThreshold?: number;
  /** A box goes if it overlaps a better one of its class by more than this. Left out: 0.45. */
  readonly iouThreshold?: number;
}

export interface DarknetOptions extends Omit<LoadOptions, "externalData"> {
  /**
   * The input's size in place of the cfg's: one number for a square, or the width and the height.
   */
  readonly size?: number | readonly [width: number, height: number];
  /** Output the layers that feed the heads, in cfg order, and decode nothing. */
  readonly rawHeads?: boolean;
  /** Output only the detections that survive non-maximum suppression. */
  readonly nms?: boolean | NmsOptions;
  /** The file that a `[softmax]` names in `tree=`. */
  readonly tree?: ModelSource;
  /**
   * Hears of what Darknet accepts but is probably a mistake, such as an unknown key. Left out:
   * `console.warn`.
   */
  readonly onWarning?: (message: string) => void;
}

export interface Settings {
  readonly size?: { readonly width: number; readonly height: number };
  readonly rawHeads: boolean;
  readonly nms?: Required<NmsOptions>;
  readonly warn: (message: string) => void;
}

export function badArgument(message: string): SardonyxError {
  return new SardonyxError("INVALID_ARGUMENT", message);
}

function readSize(size: NonNullable<DarknetOptions["size"]>): Settings["size"] {
  const sides = (Array.isArray(size) ? size : [size, size]) as readonly number[];
  if (sides.length !== 2 || !sides.every((side) => Number.isSafeInteger(side) && side > 0)) {
    throw badArgument(
      `Option "size" must be a whole number from 1 up, or two of them, not ${printable(`${size}`)}.`,
    );
  }
  return { width: sides[0], height: sides[1] };
}

function readNms({ scoreThreshold = 0.25, iouThreshold = 0.45 }: NmsOptions): Required<NmsOptions> {
  for (const [name, value] of Object.entries({ scoreThreshold, iouThreshold })) {
    if (typeof value !== "number" || !(value >= 0 && value <= 1)) {
      throw badArgument(`Option "${name}" must be from 0 to 1, not ${printable(`${value}`)}.`);
    }
  }
  return { scoreThreshold, iouThreshold };
}

export function readOptions(options: DarknetOptions): Settings {
  if (typeof options !== "object" || options === null) {
    throw badArgument("The options must be an object.");
  }
  const { size, rawHeads = false, nms, onWarning = console.warn } = options;
  if (rawHeads && nms) {
    throw badArgument('Options "rawHeads" and "nms" exclude each other: raw heads have no boxes.');
  }
  if (typeof onWarning !== "function") throw badArgument('Option "onWarning" must be a function.');
  return {
    size: size === undefined ? undefined : readSize(size),
    rawHeads,
    nms: nms ? readNms(nms === true ? {} : nms) : undefined,
    warn: onWarning,
  };
}
