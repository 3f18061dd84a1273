import { type Dims, roundHalfToEven, sizeOf } from "@sardonyx/core/plugin";
import { type Floats, newSums } from "./floats.ts";
import { clamp } from "./functions.ts";

export type Interpolation = "nearest" | "linear" | "cubic";

/** Where an index reads an axis of this size. What is still outside it then counts as zero. */
export type Padding = (index: number, size: number) => number;

const WIDTHS: Record<Interpolation, number> = { nearest: 1, linear: 2, cubic: 4 };
const CUBIC_SLOPE = -0.75;

function cubicWeight(distance: number): number {
  if (distance <= 1) {
    return ((CUBIC_SLOPE + 2) * distance - (CUBIC_SLOPE + 3)) * distance * distance + 1;
  }
  return CUBIC_SLOPE * (distance - 1) * (distance - 2) ** 2;
}

/** Keeps whole numbers apart, and infinities from becoming NaN. It is far outside any image. */
const FARTHEST = 2 ** 40;

/**
 * Reads images of any rank between their pixels. It is moved to a point once, and then reads each
 * channel there.
 */
export class Sampler {
  readonly #dims: Dims;
  readonly #mode: Interpolation;
  readonly #pad: Padding;
  /** The pixels that the point blends, and their weights. */
  readonly #offsets: Float64Array;
  readonly #weights: Float64Array;
  #count = 0;
  /** The same for the one axis that is being added. */
  readonly #axisIndices = newSums(WIDTHS.cubic);
  readonly #axisWeights = newSums(WIDTHS.cubic);

  constructor(dims: Dims, mode: Interpolation, pad: Padding = (index) => index) {
    this.#dims = dims;
    this.#mode = mode;
    this.#pad = pad;
    const most = sizeOf(dims.map((size) => clamp(size, 1, WIDTHS[mode])));
    this.#offsets = newSums(most);
    this.#weights = newSums(most);
  }

  /** `point` is in pixels, with a coordinate for each axis. */
  moveTo(point: ArrayLike<number>): void {
    const [offsets, weights] = [this.#offsets, this.#weights];
    offsets[0] = 0;
    weights[0] = 1;
    let count = 1;
    for (let axis = 0; axis < point.length; axis++) {
      const size = this.#dims[axis];
      const taps = this.#findAxisTaps(clamp(point[axis], -FARTHEST, FARTHEST), size);
      // The first tap comes last, since its results overwrite what the others are made from.
      for (let tap = taps - 1; tap >= 0; tap--) {
        for (let index = 0; index < count; index++) {
          offsets[tap * count + index] = offsets[index] * size + this.#axisIndices[tap];
          weights[tap * count + index] = weights[index] * this.#axisWeights[tap];
        }
      }
      count *= taps;
    }
    this.#count = count;
  }

  /**
   * Taps that the padding sends to the same pixel become one, so an axis never has more taps than
   * pixels.
   */
  #findAxisTaps(coordinate: number, size: number): number {
    const width = WIDTHS[this.#mode];
    const first =
      width === 1 ? roundHalfToEven(coordinate) : Math.floor(coordinate) + 1 - width / 2;
    let taps = 0;
    for (let position = first; position < first + width; position++) {
      const index = this.#pad(position, size);
      if (!(index >= 0 && index < size)) continue;
      const distance = Math.abs(position - coordinate);
      const weight = width === 1 ? 1 : width === 2 ? 1 - distance : cubicWeight(distance);
      let tap = 0;
      while (tap < taps && this.#axisIndices[tap] !== index) tap++;
      if (tap === taps) this.#axisWeights[taps++] = 0;
      this.#axisIndices[tap] = index;
      this.#axisWeights[tap] += weight;
    }
    return taps;
  }

  /** The value at the point, in the channel that begins at `start`. */
  read(values: Floats, start: number): number {
    let sum = 0;
    for (let index = 0; index < this.#count; index++) {
      sum += this.#weights[index] * values[start + this.#offsets[index]];
    }
    return sum;
  }

  /** The one pixel that mode "nearest" reads, or undefined outside the image. */
  get nearest(): number | undefined {
    return this.#count > 0 ? this.#offsets[0] : undefined;
  }
}
