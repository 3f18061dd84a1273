// The sizes and small inputs that the user sets, and the input that takes a picture.
import type { ValueInfo } from "@sardonyx/core";
import { isDataType, sizeOf } from "@sardonyx/core/plugin";
import { likelySize, pictureAxes, UNNAMED } from "./guesses.ts";

/** The chosen size of each symbolic dim. */
export type Sizes = ReadonlyMap<string, number>;

/** An unknown rank counts as one dim. */
const UNKNOWN_DIMS = [UNNAMED];
/** An input with more elements than this is too long to type. */
const MOST_TYPED = 8;
/**
 * A model that takes a sample rate takes sound. Most want 16 kHz, and the streaming ones a chunk of
 * 32 ms.
 */
const SAMPLE_RATE = /^(sr|sampl(e|ing)_?rate)$/i;
const SOUND = { rate: 16_000, chunk: 512 };

function labelOf(input: string, size: string, axis: number): string {
  return size === UNNAMED ? `${input}[${axis}]` : size;
}

export function resolveDims({ name, dims = UNKNOWN_DIMS }: ValueInfo, sizes: Sizes): number[] {
  return dims.map((size, axis) =>
    typeof size === "number" ? size : (sizes.get(labelOf(name, size, axis)) ?? 1),
  );
}

/** Every symbolic dim of the inputs, with a size that is likely to work. */
export function likelySizes(inputs: readonly ValueInfo[]): Sizes {
  const sizes = new Map<string, number>();
  const takesSound = inputs.some(({ name }) => SAMPLE_RATE.test(name));
  for (const { name, dims = UNKNOWN_DIMS } of inputs) {
    for (const [axis, size] of dims.entries()) {
      if (typeof size === "number") continue;
      const label = labelOf(name, size, axis);
      const isSamples = takesSound && dims.length === 2 && axis === 1;
      if (!sizes.has(label)) sizes.set(label, isSamples ? SOUND.chunk : likelySize(dims, axis));
    }
  }
  return sizes;
}

/** The inputs that are small enough to type, each with a likely value or else none. */
export function likelyValues(inputs: readonly ValueInfo[]): ReadonlyMap<string, string> {
  const sizes = likelySizes(inputs);
  const small = inputs.filter((input) => {
    const size = sizeOf(resolveDims(input, sizes));
    return isDataType(input.type ?? "") && size > 0 && size <= MOST_TYPED;
  });
  return new Map(small.map(({ name }) => [name, SAMPLE_RATE.test(name) ? `${SOUND.rate}` : ""]));
}

/** The input that a picture goes to. */
export function pictureInputOf(inputs: readonly ValueInfo[]): ValueInfo | undefined {
  return inputs.find(
    ({ type = "", dims = [] }) => /^(float|uint8)/.test(type) && pictureAxes(dims),
  );
}
