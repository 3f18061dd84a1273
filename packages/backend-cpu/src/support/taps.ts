import { newElements, sizeOf, type WindowAxis } from "@sardonyx/core/plugin";

/** A tap that falls in the declared padding. */
export const PADDING = -1;
/** A tap beyond even the padding, where ceil_mode lets the last window reach. */
const OVERHANG = -2;

/** The number of elements in one channel of the input, the output and the kernel. */
export function planeSizes(window: readonly WindowAxis[]): {
  inputs: number;
  outputs: number;
  taps: number;
} {
  const sizeOfAll = (key: keyof WindowAxis) => sizeOf(window.map((axis) => axis[key]));
  return { inputs: sizeOfAll("input"), outputs: sizeOfAll("output"), taps: sizeOfAll("kernel") };
}

/** Where a tap of an output reads the input. All three are flat indices within one channel. */
function sourceOf(window: readonly WindowAxis[], flatOutput: number, flatTap: number): number {
  let source = 0;
  let isPadding = false;
  for (
    let axis = window.length - 1, outputs = flatOutput, taps = flatTap, inputStride = 1;
    axis >= 0;
    axis--
  ) {
    const { input, output, kernel, stride, dilation, padBefore, padAfter } = window[axis];
    const index = (outputs % output) * stride - padBefore + (taps % kernel) * dilation;
    if (index >= input + padAfter) return OVERHANG;
    isPadding ||= index < 0 || index >= input;
    source += index * inputStride;
    inputStride *= input;
    outputs = Math.floor(outputs / output);
    taps = Math.floor(taps / kernel);
  }
  return isPadding ? PADDING : source;
}

/** Consecutive outputs of a sliding window. */
export interface TapBlock {
  readonly first: number;
  readonly count: number;
  /**
   * A `[taps, count]` matrix of what each output reads: an index into a channel, `PADDING` or
   * `OVERHANG`.
   */
  readonly sources: Int32Array;
}

const BLOCK_ELEMENTS = 2 ** 17;

/**
 * Cuts a window of any rank into blocks, small enough that what they read from `channels` channels
 * stays in cache.
 */
export function* tapBlocks(window: readonly WindowAxis[], channels = 1): Generator<TapBlock> {
  const { outputs, taps } = planeSizes(window);
  const longest = Math.ceil(BLOCK_ELEMENTS / (taps * Math.max(channels, 1)));
  for (let first = 0; first < outputs; first += longest) {
    const count = Math.min(longest, outputs - first);
    const sources = newElements("int32", taps * count) as Int32Array;
    for (let tap = 0; tap < taps; tap++) {
      for (let index = 0; index < count; index++) {
        sources[tap * count + index] = sourceOf(window, first + index, tap);
      }
    }
    yield { first, count, sources };
  }
}
