// The sizes that the user sets, and the input that takes a picture.
import type { ValueInfo } from "@sardonyx/core";
import { likelySize, pictureAxes, UNNAMED } from "./guesses.ts";

/** The chosen size of each symbolic dim. */
export type Sizes = ReadonlyMap<string, number>;

/** An unknown rank counts as one dim. */
const UNKNOWN_DIMS = [UNNAMED];

function labelOf(input: string, size: string, axis: number): string {
  return size === UNNAMED ? `${input}[${axis}]` : size;
}

export function resolveDims({ name, dims = UNKNOWN_DIMS }: ValueInfo, sizes: Sizes): number[] {
  return dims.map((size, axis) => (typeof size === "number" ? size : (sizes.get(labelOf(name, size, axis)) ?? 1)));
}

/** Every symbolic dim of the inputs, with a size that is likely to work. */
export function likelySizes(inputs: readonly ValueInfo[]): Sizes {
  const sizes = new Map<string, number>();
  for (const { name, dims = UNKNOWN_DIMS } of inputs) {
    for (const [axis, size] of dims.entries()) {
      if (typeof size === "number") continue;
      const label = labelOf(name, size, axis);
      if (!sizes.has(label)) sizes.set(label, likelySize(dims, axis));
    }
  }
  return sizes;
}

/** The input that a picture goes to. */
export function pictureInputOf(inputs: readonly ValueInfo[]): ValueInfo | undefined {
  return inputs.find(({ type = "", dims = [] }) => /^(float|uint8)/.test(type) && pictureAxes(dims));
}
