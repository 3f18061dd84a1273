import { check } from "../errors.ts";
import { allAxes, type Dims, resolveAxes } from "../tensor/dims.ts";
import { numbersOf } from "../tensor/elements.ts";
import type { Tensor } from "../tensor/tensor.ts";

export type PadMode = "constant" | "reflect" | "edge" | "wrap";

/** One axis of Pad. Negative amounts crop, which happens first. */
export interface PadAxis {
  /** The first input entry that is kept, and how many are. */
  readonly start: number;
  readonly kept: number;
  /** How many entries are added before the kept ones. */
  readonly before: number;
  readonly output: number;
}

export function padGeometry(
  dims: Dims,
  mode: PadMode,
  padsTensor: Tensor,
  axesTensor?: Tensor,
): PadAxis[] {
  const pads = numbersOf(padsTensor);
  const axes = axesTensor ? resolveAxes(numbersOf(axesTensor), dims.length) : allAxes(dims.length);
  check(
    pads.length === 2 * axes.length,
    () => `pads has ${pads.length} values, but needs ${2 * axes.length}`,
  );
  return dims.map((size, axis) => {
    const index = axes.indexOf(axis);
    const [before, after] = index < 0 ? [0, 0] : [pads[index], pads[index + axes.length]];
    const output = size + before + after;
    check(
      !(output < 0),
      () => `pads of ${before} and ${after} crop more than an axis of size ${size} has`,
    );
    const start = Math.max(-before, 0);
    const kept = Math.max(size - start + Math.min(after, 0), 0);
    check(
      mode === "constant" || !(kept === 0 && output > 0),
      () => `mode "${mode}" cannot pad an empty axis`,
    );
    return { start, kept, before: Math.max(before, 0), output };
  });
}

/** The input entry that an output entry copies, or -1 for the constant. */
export function padSource(
  { start, kept, before }: PadAxis,
  mode: PadMode,
  outputIndex: number,
): number {
  const index = outputIndex - before;
  if (index >= 0 && index < kept) return start + index;
  if (mode === "constant") return -1;
  if (mode === "edge" || kept === 1) return index < 0 ? start : start + kept - 1;
  const period = mode === "wrap" ? kept : 2 * (kept - 1);
  const phase = ((index % period) + period) % period;
  return start + (phase < kept ? phase : period - phase);
}
