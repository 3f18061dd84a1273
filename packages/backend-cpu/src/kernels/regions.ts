import type { Tensor } from "@sardonyx/core";
import { MaxRoiPool, RoiAlign } from "@sardonyx/core/extra-operators";
import { check, type Dims, numbersOf, sizeOf } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { type Floats, floatsOf, newFloatTensor, roundingOf } from "../support/floats.ts";
import { clamp } from "../support/functions.ts";

/** One axis of a region, in pixels, and the number of bins that it is cut into. */
interface Span {
  readonly from: number;
  readonly to: number;
  readonly bins: number;
  /** The size of the image. */
  readonly size: number;
}

/**
 * Pooling is separable: a bin of the output is where a bin of the rows crosses one of the columns.
 */
interface Pooling<Bin> {
  readonly scale: number;
  /** A region's image and its corners x1, y1, x2, y2. */
  regionAt(index: number): readonly [image: number, corners: Floats];
  cut(span: Span): Bin[];
  reduce(plane: Floats, width: number, rows: Bin, columns: Bin): number;
}

const FARTHEST_CORNER = 2 ** 31;

function poolRegions<Bin>(
  x: Tensor,
  dims: Dims,
  { scale, regionAt, cut, reduce }: Pooling<Bin>,
): Tensor {
  const [batch, channels, height, width] = x.dims;
  const [y, result] = newFloatTensor(x.type, dims);
  const pixels = sizeOf(x.dims, 2);
  if (y.size === 0 || pixels === 0) return y;
  for (let region = 0, next = 0; region < dims[0]; region++) {
    const [image, unscaled] = regionAt(region);
    check(
      image >= 0 && image < batch,
      () => `batch index ${image} is out of range for ${batch} images`,
    );
    const corners = unscaled.map((corner) => corner * scale);
    const areNear = corners.every((corner) => Math.abs(corner) <= FARTHEST_CORNER);
    check(areNear, () => `the corners of region ${region} must be numbers within 2^31 pixels`);
    const rowBins = cut({ from: corners[1], to: corners[3], bins: dims[2], size: height });
    const columnBins = cut({ from: corners[0], to: corners[2], bins: dims[3], size: width });
    for (let index = image * channels; index < (image + 1) * channels; index++) {
      const plane = floatsOf(x).subarray(index * pixels, (index + 1) * pixels);
      for (const rows of rowBins) {
        for (const columns of columnBins) result[next++] = reduce(plane, width, rows, columns);
      }
    }
  }
  return y;
}

type Range = readonly [start: number, end: number];

function wholePixelBins({ from, to, bins, size }: Span, round: (value: number) => number): Range[] {
  const [first, last] = [from, to].map(
    (corner) => Math.sign(corner) * Math.round(Math.abs(corner)),
  );
  const binSize = round(Math.max(last - first + 1, 1) / bins);
  return Array.from({ length: bins }, (_, bin) => [
    clamp(first + Math.floor(round(bin * binSize)), 0, size),
    clamp(first + Math.ceil(round((bin + 1) * binSize)), 0, size),
  ]);
}

function rangeMaximum(
  plane: Floats,
  width: number,
  [top, bottom]: Range,
  [left, right]: Range,
): number {
  let best = top < bottom && left < right ? Number.NEGATIVE_INFINITY : 0;
  for (let row = top; row < bottom; row++) {
    for (let column = left; column < right; column++) {
      best = Math.max(best, plane[row * width + column]);
    }
  }
  return best;
}

/**
 * The pixels that a bin's samples blend, two for each sample that is near the image. The other
 * samples are zeros.
 */
interface SampledBin {
  readonly samples: number;
  readonly indices: readonly number[];
  readonly weights: readonly number[];
}

function sampleBin(start: number, binSize: number, samples: number, size: number): SampledBin {
  const step = binSize / samples;
  // A region may be far larger than the image, and most of its samples need not be visited.
  const first = step > 0 ? Math.max(Math.floor((-1 - start) / step) - 1, 0) : 0;
  const end = step > 0 ? Math.min(Math.ceil((size - start) / step) + 1, samples) : samples;
  const indices: number[] = [];
  const weights: number[] = [];
  for (let sample = first; sample < end; sample++) {
    const position = start + (sample + 0.5) * step;
    if (position < -1 || position > size) continue;
    const inside = clamp(position, 0, size - 1);
    const low = Math.floor(inside);
    indices.push(low, Math.min(low + 1, size - 1));
    weights.push(1 - (inside - low), inside - low);
  }
  return { samples, indices, weights };
}

function sampledMean(plane: Floats, width: number, rows: SampledBin, columns: SampledBin): number {
  let sum = 0;
  for (let row = 0; row < rows.indices.length; row++) {
    for (
      let column = 0, start = rows.indices[row] * width;
      column < columns.indices.length;
      column++
    ) {
      sum += rows.weights[row] * columns.weights[column] * plane[start + columns.indices[column]];
    }
  }
  return sum / Math.max(rows.samples * columns.samples, 1);
}

/**
 * The standard's tests take the largest of the weighted pixels, and not of the samples that they
 * add up to.
 */
function sampledMaximum(
  plane: Floats,
  width: number,
  rows: SampledBin,
  columns: SampledBin,
): number {
  const isInside = ({ samples, indices }: SampledBin) =>
    samples > 0 && indices.length === 2 * samples;
  let best = isInside(rows) && isInside(columns) ? Number.NEGATIVE_INFINITY : 0;
  for (let row = 0; row < rows.indices.length; row++) {
    for (
      let column = 0, start = rows.indices[row] * width;
      column < columns.indices.length;
      column++
    ) {
      best = Math.max(
        best,
        rows.weights[row] * columns.weights[column] * plane[start + columns.indices[column]],
      );
    }
  }
  return best;
}

export const regionKernels = [
  kernel(MaxRoiPool, ([x, rois], { spatial_scale }, [dims]) => {
    const rows = floatsOf(rois);
    const y = poolRegions(x, dims, {
      scale: spatial_scale,
      regionAt: (index) => [
        Math.trunc(rows[5 * index]),
        rows.subarray(5 * index + 1, 5 * index + 5),
      ],
      cut: (span) => wholePixelBins(span, roundingOf(x.type)),
      reduce: rangeMaximum,
    });
    return [y];
  }),

  kernel(RoiAlign, ([x, rois, batchIndices], attributes, [dims]) => {
    const images = numbersOf(batchIndices);
    const round = roundingOf(x.type);
    const shift = attributes.coordinate_transformation_mode === "half_pixel" ? 0.5 : 0;
    const cut = ({ from, to, bins, size }: Span) => {
      const start = round(from - shift);
      const length = round(round(to - shift) - start);
      const binSize = round((shift ? length : Math.max(length, 1)) / bins);
      const samples = attributes.sampling_ratio || Math.max(Math.ceil(binSize), 0);
      return Array.from({ length: bins }, (_, bin) =>
        sampleBin(start + bin * binSize, binSize, samples, size),
      );
    };
    const y = poolRegions(x, dims, {
      scale: attributes.spatial_scale,
      regionAt: (index) => [images[index], floatsOf(rois).subarray(4 * index, 4 * index + 4)],
      cut,
      reduce: attributes.mode === "avg" ? sampledMean : sampledMaximum,
    });
    return [y];
  }),
];
