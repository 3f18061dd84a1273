import { check, SardonyxError } from "../errors.ts";
import { allAxes, type Dims, resolveAxes } from "../tensor/dims.ts";
import { numbersOf } from "../tensor/elements.ts";
import type { Tensor } from "../tensor/tensor.ts";

export const COORDINATE_MODES = [
  "half_pixel",
  "half_pixel_symmetric",
  "pytorch_half_pixel",
  "align_corners",
  "asymmetric",
  "tf_half_pixel_for_nn",
  "tf_crop_and_resize",
] as const;

export interface ResizeAttributes {
  readonly mode: "nearest" | "linear" | "cubic";
  readonly coordinate_transformation_mode: (typeof COORDINATE_MODES)[number];
  readonly nearest_mode: "round_prefer_floor" | "round_prefer_ceil" | "floor" | "ceil";
  readonly keep_aspect_ratio_policy: "stretch" | "not_larger" | "not_smaller";
  readonly cubic_coeff_a: number;
  readonly exclude_outside: boolean;
  readonly antialias: boolean;
  readonly axes?: readonly number[];
}

export interface ResizeAxis {
  readonly input: number;
  readonly output: number;
  readonly scale: number;
  /** The scale as an exact fraction, where it follows from sizes. */
  readonly fraction?: readonly [numerator: number, denominator: number];
  /** The region of interest, from 0 to 1. */
  readonly from: number;
  readonly to: number;
}

type ResizeTargets = readonly [roi?: Tensor, scales?: Tensor, sizes?: Tensor];

export function resizeGeometry(
  dims: Dims,
  targets: ResizeTargets,
  attributes: ResizeAttributes,
): ResizeAxis[] {
  const [roi, scales, sizes] = targets.map((tensor) =>
    tensor?.size ? numbersOf(tensor) : undefined,
  );
  const axes = attributes.axes ? resolveAxes(attributes.axes, dims.length) : allAxes(dims.length);
  const given = sizes ?? scales;
  check(given && !(sizes && scales), "exactly one of scales and sizes must be given");
  check(
    given.length === axes.length,
    () => `${given.length} scales or sizes are given for ${axes.length} axes`,
  );
  const areValid = given.every(
    (value) => Number.isFinite(value) && (sizes ? value >= 0 : value > 0),
  );
  check(areValid, "scales must be above 0, and sizes must not be negative");
  const crops = attributes.coordinate_transformation_mode === "tf_crop_and_resize" && roi;
  check(!crops || crops.length === 2 * axes.length, () => `roi needs ${2 * axes.length} values`);

  const policy = attributes.keep_aspect_ratio_policy;
  const ratios = sizes?.map((size, index) => size / dims[axes[index]]) ?? [];
  const commonScale = policy === "not_larger" ? Math.min(...ratios) : Math.max(...ratios);
  return dims.map((input, axis) => {
    const index = axes.indexOf(axis);
    if (index < 0) return { input, output: input, scale: 1, from: 0, to: 1 };
    const [from, to] = crops ? [crops[index], crops[index + axes.length]] : [0, 1];
    // Exporters expect float32 arithmetic: 10 times the float32 nearest to 0.7 is 7, not 6.99.
    if (!sizes) {
      return {
        input,
        output: Math.floor(Math.fround(input * given[index])),
        scale: given[index],
        from,
        to,
      };
    }
    check(!(input === 0 && sizes[index] > 0), "an empty axis cannot be enlarged");
    const leader = policy === "stretch" ? index : Math.max(ratios.indexOf(commonScale), 0);
    const fraction = [sizes[leader], dims[axes[leader]]] as const;
    if (policy === "stretch") {
      return { input, output: sizes[index], scale: ratios[index], fraction, from, to };
    }
    const output = Number.isNaN(commonScale)
      ? commonScale
      : Math.round((input * fraction[0]) / fraction[1]);
    return { input, output, scale: commonScale, fraction, from, to };
  });
}

/**
 * The nearest entry can depend on the rounding. Scales are float32, and the exporting frameworks
 * compute in that. Sizes are exact, so with them a coordinate that lies on an entry, or halfway
 * between two, is found to lie there.
 */
function sourceCoordinate(axis: ResizeAxis, index: number, attributes: ResizeAttributes): number {
  const { input, output, scale, from, to } = axis;
  const exact = attributes.mode === "nearest" ? axis.fraction : undefined;
  const unscale = (position: number) =>
    exact ? (position * exact[1]) / exact[0] : Math.fround(position / Math.fround(scale));
  switch (attributes.coordinate_transformation_mode) {
    case "half_pixel":
      return unscale(index + 0.5) - 0.5;
    case "half_pixel_symmetric":
      // Measured from the centres, so that a coordinate that should be whole is.
      return unscale(index - (output - 1) / 2) + (input - 1) / 2;
    case "pytorch_half_pixel":
      return output > 1 ? unscale(index + 0.5) - 0.5 : 0;
    case "align_corners": {
      const coordinate = output > 1 ? (index * (input - 1)) / (output - 1) : 0;
      return exact ? coordinate : Math.fround(coordinate);
    }
    case "asymmetric":
      return unscale(index);
    case "tf_half_pixel_for_nn":
      return unscale(index + 0.5);
    case "tf_crop_and_resize":
      return Math.fround(
        (output > 1 ? from + (index * (to - from)) / (output - 1) : (from + to) / 2) * (input - 1),
      );
  }
}

const NEAREST: Record<ResizeAttributes["nearest_mode"], (coordinate: number) => number> = {
  round_prefer_floor: (coordinate) => Math.ceil(coordinate - 0.5),
  round_prefer_ceil: (coordinate) => Math.floor(coordinate + 0.5),
  floor: Math.floor,
  ceil: Math.ceil,
};

function filterWeight(distance: number, { mode, cubic_coeff_a: a }: ResizeAttributes): number {
  if (mode === "linear") return Math.max(1 - distance, 0);
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? ((distance - 5) * distance + 8) * distance * a - 4 * a : 0;
}

export interface ResizeTap {
  readonly index: number;
  readonly weight: number;
}

function isUnchanged({ scale, from, to }: ResizeAxis): boolean {
  return scale === 1 && from === 0 && to === 1;
}

/** How far the filter is stretched, and how far it then reaches to each side. */
function filterSpan(
  { scale }: ResizeAxis,
  { mode, antialias }: ResizeAttributes,
): { stretch: number; reach: number } {
  const stretch = antialias ? Math.max(1 / scale, 1) : 1;
  return { stretch, reach: (mode === "linear" ? 1 : 2) * stretch };
}

function mostTaps(axis: ResizeAxis, attributes: ResizeAttributes): number {
  if (isUnchanged(axis) || attributes.mode === "nearest") return 1;
  // One more allows for the rounding of the filter's ends.
  return Math.ceil(2 * filterSpan(axis, attributes).reach) + 1;
}

/**
 * The input entries that one output entry blends. There are none where it takes the extrapolation
 * value.
 */
export function resizeTaps(
  axis: ResizeAxis,
  outputIndex: number,
  attributes: ResizeAttributes,
): ResizeTap[] {
  if (isUnchanged(axis)) return [{ index: outputIndex, weight: 1 }];
  const last = axis.input - 1;
  const clamp = (index: number) => Math.min(Math.max(index, 0), last);
  const coordinate = sourceCoordinate(axis, outputIndex, attributes);
  if (
    attributes.coordinate_transformation_mode === "tf_crop_and_resize" &&
    clamp(coordinate) !== coordinate
  ) {
    return [];
  }
  if (attributes.mode === "nearest") {
    return [{ index: clamp(NEAREST[attributes.nearest_mode](coordinate)), weight: 1 }];
  }

  const { stretch, reach } = filterSpan(axis, attributes);
  const taps: ResizeTap[] = [];
  let total = 0;
  for (let index = Math.floor(coordinate - reach) + 1; index < coordinate + reach; index++) {
    const weight = filterWeight(Math.abs(index - coordinate) / stretch, attributes);
    if (weight === 0 || (attributes.exclude_outside && clamp(index) !== index)) continue;
    taps.push({ index: clamp(index), weight });
    total += weight;
  }
  return taps.map(({ index, weight }) => ({ index, weight: weight / total }));
}

/**
 * The taps of a whole axis. Those of output entry `i` are from `starts[i]` up to `starts[i + 1]`.
 */
export interface ResizeTable {
  readonly starts: Int32Array;
  readonly indices: Int32Array;
  readonly weights: Float64Array;
  /** Whether each entry has exactly one tap, and whether that is also the entry itself. */
  readonly onlyPicks: boolean;
  readonly isIdentity: boolean;
}

/** A table of this many takes about a gigabyte. */
const MOST_TAPS = 2 ** 26;

/** It keeps no object for a tap, since an axis of sound has millions. */
export function resizeTable(axis: ResizeAxis, attributes: ResizeAttributes): ResizeTable {
  const size = axis.output * mostTaps(axis, attributes);
  if (size > MOST_TAPS) {
    const problem = `Resizing an axis of ${axis.input} to ${axis.output} takes ${size} weights`;
    throw new SardonyxError("OUT_OF_MEMORY", `${problem}. The limit is 2^26.`);
  }
  const [starts, indices, weights] = [
    new Int32Array(axis.output + 1),
    new Int32Array(size),
    new Float64Array(size),
  ];
  let count = 0;
  let onlyPicks = true;
  for (let entry = 0; entry < axis.output; entry++) {
    for (const { index, weight } of resizeTaps(axis, entry, attributes)) {
      indices[count] = index;
      weights[count++] = weight;
    }
    starts[entry + 1] = count;
    onlyPicks &&= count === entry + 1;
  }
  const used = indices.subarray(0, count);
  const isIdentity =
    onlyPicks && count === axis.input && used.every((index, entry) => index === entry);
  return { starts, indices: used, weights: weights.subarray(0, count), onlyPicks, isIdentity };
}
