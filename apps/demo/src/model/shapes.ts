// What the declared dims of a model's inputs mean.
import type { ValueInfo } from "@sardonyx/core";

type DeclaredDims = readonly (number | string)[];

/** The chosen size of each symbolic dim. */
export type Sizes = ReadonlyMap<string, number>;

interface PictureAxes {
  readonly layout: "nchw" | "nhwc";
  readonly channels: number;
  readonly height: number;
  readonly width: number;
}

const SMALLEST_SIDE = 8;
/** A multiple of 32, which networks that halve a picture five times need. */
const USUAL_SIDE = 224;
const USUAL_LENGTH = 16;

/** Which axes hold a picture's channels, rows and columns, if the dims can be those of a picture. */
export function pictureAxes(dims: DeclaredDims): PictureAxes | undefined {
  if (dims.length !== 3 && dims.length !== 4) return undefined;
  const first = dims.length - 3;
  const candidates: PictureAxes[] = [
    { layout: "nchw", channels: first, height: first + 1, width: first + 2 },
    { layout: "nhwc", channels: first + 2, height: first, width: first + 1 },
  ];
  // With three dims, a 1 is more likely a batch than a grey channel.
  const counts: DeclaredDims = dims.length === 4 ? [1, 3] : [3];
  const isSide = (size: number | string) => typeof size === "string" || size >= SMALLEST_SIDE;
  return candidates.find(
    ({ channels, height, width }) => counts.includes(dims[channels]) && isSide(dims[height]) && isSide(dims[width]),
  );
}

/** An input's dims, with a name for each symbolic one that has none. An unknown rank counts as one dim. */
function namedDims({ name, dims = ["?"] }: ValueInfo): DeclaredDims {
  return dims.map((size, axis) => (size === "?" ? `${name}[${axis}]` : size));
}

export function resolveDims(input: ValueInfo, sizes: Sizes): number[] {
  return namedDims(input).map((size) => (typeof size === "number" ? size : (sizes.get(size) ?? 1)));
}

function likelySize(name: string, axis: number, picture: PictureAxes | undefined): number {
  if (axis === picture?.height || axis === picture?.width) return USUAL_SIDE;
  if (/^past\w*$/i.test(name)) return 0;
  const isUnnamed = name.endsWith(`[${axis}]`);
  return axis === 0 || isUnnamed || /batch/i.test(name) ? 1 : USUAL_LENGTH;
}

/** Every symbolic dim of the inputs, with a size that is likely to work. */
export function likelySizes(inputs: readonly ValueInfo[]): Sizes {
  const sizes = new Map<string, number>();
  for (const dims of inputs.map(namedDims)) {
    for (const [axis, name] of dims.entries()) {
      if (typeof name === "string" && !sizes.has(name)) sizes.set(name, likelySize(name, axis, pictureAxes(dims)));
    }
  }
  return sizes;
}

/** The input that a picture goes to. */
export function pictureInputOf(inputs: readonly ValueInfo[]): ValueInfo | undefined {
  return inputs.find(({ type = "", dims = [] }) => /^(float|uint8)/.test(type) && pictureAxes(dims));
}
