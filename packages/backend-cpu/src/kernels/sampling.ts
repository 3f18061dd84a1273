import type { Tensor } from "@sardonyx/core";
import { AffineGrid, GridSample } from "@sardonyx/core/extra-operators";
import {
  cast,
  DATA_TYPES,
  type Dims,
  elementsOf,
  fromElements,
  generate,
  newElements,
  sizeOf,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { type Floats, floatsOf, newSums, roundingOf } from "../support/floats.ts";
import { clamp } from "../support/functions.ts";
import { type Interpolation, type Padding, Sampler } from "../support/sampler.ts";

interface GridAttributes {
  readonly align_corners: boolean;
  readonly mode: Interpolation;
  readonly padding_mode: "zeros" | "border" | "reflection";
}

function paddingOf({ align_corners, padding_mode }: GridAttributes): Padding | undefined {
  if (padding_mode === "zeros") return undefined;
  if (padding_mode === "border") return (index, size) => clamp(index, 0, size - 1);
  // The mirrors stand at the centres of the outer pixels, or else at their edges, which repeats
  // those pixels.
  const repeated = align_corners ? 0 : 1;
  return (index, size) => {
    const period = Math.max(2 * (size - 1 + repeated), 1);
    const phase = ((index % period) + period) % period;
    return phase < size ? phase : period - repeated - phase;
  };
}

function sampleGrid(x: Tensor, grid: Tensor, dims: Dims, attributes: GridAttributes): Tensor {
  const [batch, channels, ...spatial] = x.dims;
  const [pixels, points, rank] = [sizeOf(spatial), sizeOf(dims, 2), spatial.length];
  const result = newElements(x.type, sizeOf(dims));
  if (result.length === 0 || pixels === 0) return fromElements(x.type, result, dims);

  // Which pixel is nearest to a point halfway between two depends on the precision.
  const round = roundingOf(grid.type);
  const toPixels = attributes.align_corners
    ? (position: number, size: number) => round((round(position + 1) / 2) * (size - 1))
    : (position: number, size: number) => round(round(round(position + 1) * size) - 1) / 2;
  const [values, positions] = [elementsOf(x), floatsOf(grid)];
  const sampler = new Sampler(spatial, attributes.mode, paddingOf(attributes));
  const point = newSums(rank);
  for (let index = 0; index < batch * points; index++) {
    // The grid lists the innermost axis first.
    for (let axis = 0; axis < rank; axis++) {
      point[axis] = toPixels(positions[(index + 1) * rank - 1 - axis], spatial[axis]);
    }
    sampler.moveTo(point);
    const { nearest } = sampler;
    const firstPlane = Math.floor(index / points) * channels;
    for (let plane = firstPlane; plane < firstPlane + channels; plane++) {
      const target = plane * points + (index % points);
      if (attributes.mode !== "nearest") {
        result[target] = sampler.read(values as Floats, plane * pixels);
      } else if (nearest !== undefined) result[target] = values[plane * pixels + nearest];
    }
  }
  return fromElements(x.type, result, dims);
}

/** The centre of a pixel, on a scale from -1 to 1. A lone pixel is in the middle. */
function pixelCentre(index: number, size: number, alignsCorners: boolean): number {
  return size === 1 ? 0 : (2 * index + 1 - size) / (alignsCorners ? size - 1 : size);
}

export const samplingKernels = [
  kernel(GridSample, ([x, grid], attributes, [dims]) => {
    if (attributes.mode === "nearest") return [sampleGrid(x, grid, dims, attributes)];
    const isExactInFloat32 = x.type === "float32" || DATA_TYPES[x.type].bits < 32;
    return [
      cast(
        sampleGrid(cast(x, isExactInFloat32 ? "float32" : "float64"), grid, dims, attributes),
        x.type,
      ),
    ];
  }),

  kernel(AffineGrid, ([theta], { align_corners }, [dims]) => {
    const matrices = floatsOf(theta);
    const innermostFirst = dims.slice(1, -1).reverse();
    const rank = innermostFirst.length;
    const imageSize = sizeOf(dims, 1);
    const grid = generate(theta.type, dims, (index) => {
      const row = (Math.floor(index / imageSize) * rank + (index % rank)) * (rank + 1);
      let sum = matrices[row + rank];
      for (let axis = 0, rest = Math.floor(index / rank); axis < rank; axis++) {
        const size = innermostFirst[axis];
        sum += matrices[row + axis] * pixelCentre(rest % size, size, align_corners);
        rest = Math.floor(rest / size);
      }
      return sum;
    });
    return [grid];
  }),
];
