import { channelsLast } from "@sardonyx/core/internal";
import type { Value, WindowAxis } from "@sardonyx/core/plugin";
import { tryPixels } from "../plan/copy.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { View } from "../plan/view.ts";

interface Axis extends Omit<WindowAxis, "padBefore" | "padAfter"> {
  readonly pad_before: number;
  readonly pad_after: number;
}

export interface Window {
  readonly axes: readonly Axis[];
  readonly channels: number;
  readonly input_stride: number;
}

const WINDOW_RANK = 3;
const UNIT_AXIS: Axis = {
  input: 1,
  output: 1,
  kernel: 1,
  stride: 1,
  dilation: 1,
  pad_before: 0,
  pad_after: 0,
};

export const NO_WINDOW: Window = { axes: [], channels: 0, input_stride: 0 };

export function axisOf({
  input,
  output,
  kernel,
  stride,
  dilation,
  padBefore,
  padAfter,
}: WindowAxis): Axis {
  return { input, output, kernel, stride, dilation, pad_before: padBefore, pad_after: padAfter };
}

/** `pixels` is the `[pixels, channels]` matrix that the window reads `channels` columns of. */
export function windowOver(
  pixels: View,
  channels: number,
  geometry: readonly WindowAxis[],
): Window {
  const axes = geometry.map(axisOf);
  while (axes.length < WINDOW_RANK) axes.unshift(UNIT_AXIS);
  return { axes, channels, input_stride: pixels.strides[0] };
}

export function tapsOf({ axes }: Window): number {
  return axes[0].kernel * axes[1].kernel * axes[2].kernel;
}

export function windowLimitation(rank: number | undefined): string | false {
  return (
    !(rank !== undefined && rank <= WINDOW_RANK) &&
    `it only for a known rank of up to ${WINDOW_RANK} spatial axes`
  );
}

/** Room for pointers of either width. */
export function pointerBytes(count: number): number {
  return 8 * count;
}

/** Allocates an image with its channels last, and returns it as a `[pixels, channels]` matrix. */
export function allocatePixels(plan: SegmentPlanner, image: Value): View {
  const view = plan.allocateInPlace(
    image,
    channelsLast(plan.dimsOf(image).length),
    (part) => !!tryPixels(part),
  );
  return tryPixels(view) as View;
}
