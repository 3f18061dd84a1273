import { CropAndResize } from "@sardonyx/core/internal";
import { allAxes, check, numbersOf } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { floatsOf, newFloatTensor } from "../support/floats.ts";

const { fround } = Math;

/**
 * Where a crop samples one axis, in pixels. Each step rounds as onnxruntime's, since the image's
 * edge is a cliff.
 */
function positionsOf(from: number, to: number, count: number, size: number): number[] {
  if (count === 1) return [fround(0.5 * fround(from + to) * (size - 1))];
  const step = fround(fround(fround(to - from) * (size - 1)) / (count - 1));
  const start = fround(from * (size - 1));
  return allAxes(count).map((index) =>
    fround(index === count - 1 ? to * (size - 1) : start + fround(index * step)),
  );
}

/** The value at a fractional position of a line. */
type Sampler = (position: number, valueAt: (index: number) => number) => number;

const SAMPLERS: Record<"bilinear" | "nearest", Sampler> = {
  nearest: (position, valueAt) => valueAt(Math.round(position)),
  bilinear(position, valueAt) {
    const low = valueAt(Math.floor(position));
    return low + (valueAt(Math.ceil(position)) - low) * (position - Math.floor(position));
  },
};

export const cropKernels = [
  kernel(CropAndResize, ([x, rois, batchIndices], { mode, extrapolation_value }, [dims]) => {
    const [batch, channels, height, width] = x.dims;
    const [y, result] = newFloatTensor(x.type, dims);
    const pixels = floatsOf(x);
    const sample = SAMPLERS[mode];
    let next = 0;
    for (const [region, image] of numbersOf(batchIndices).entries()) {
      check(
        image >= 0 && image < batch,
        () => `batch index ${image} is out of range for ${batch} images`,
      );
      const [top, left, bottom, right] = floatsOf(rois).subarray(4 * region, 4 * region + 4);
      const rows = positionsOf(top, bottom, dims[2], height);
      const columns = positionsOf(left, right, dims[3], width);
      for (let plane = image * channels; plane < (image + 1) * channels; plane++) {
        const sampleRow = (row: number, column: number) =>
          sample(column, (index) => pixels[(plane * height + row) * width + index]);
        for (const row of rows) {
          for (const column of columns) {
            const isInside = row >= 0 && row <= height - 1 && column >= 0 && column <= width - 1;
            result[next++] = isInside
              ? sample(row, (index) => sampleRow(index, column))
              : extrapolation_value;
          }
        }
      }
    }
    return [y];
  }),
];
