import { check } from "../errors.ts";
import { type Dims, formatDims } from "../tensor/dims.ts";

export interface WindowAttributes {
  readonly auto_pad?: "NOTSET" | "VALID" | "SAME_UPPER" | "SAME_LOWER";
  readonly strides?: readonly number[];
  readonly dilations?: readonly number[];
  readonly pads?: readonly number[];
  readonly ceil_mode?: boolean;
}

/**
 * One spatial axis of a sliding window: tap `k` of output `o` reads input
 * `o * stride - padBefore + k * dilation`.
 */
export interface WindowAxis {
  readonly input: number;
  readonly output: number;
  readonly kernel: number;
  readonly stride: number;
  readonly dilation: number;
  readonly padBefore: number;
  readonly padAfter: number;
}

function perAxis(
  name: string,
  values: readonly number[] | undefined,
  count: number,
  least: number,
): readonly number[] {
  if (!values?.length) return new Array<number>(count).fill(least);
  check(values.length === count, () => `${name} has ${values.length} values, but needs ${count}`);
  const fits = values.every((value) => !(value < least || value >= 2 ** 31));
  check(fits, () => `${name} ${formatDims(values)} must each be from ${least} to 2^31`);
  return values;
}

function declaredAxes(
  input: Dims,
  kernel: Dims,
  attributes: WindowAttributes,
): Omit<WindowAxis, "output">[] {
  const rank = input.length;
  check(rank > 0, "the input needs a batch axis, a channel axis and at least one spatial axis");
  check(
    kernel.length === rank,
    () => `the kernel has ${kernel.length} axes, but the input has ${rank} spatial ones`,
  );
  perAxis("the kernel's sizes", kernel, rank, 1);
  const strides = perAxis("strides", attributes.strides, rank, 1);
  const dilations = perAxis("dilations", attributes.dilations, rank, 1);
  const { auto_pad = "NOTSET" } = attributes;
  const pads = perAxis("pads", auto_pad === "NOTSET" ? attributes.pads : undefined, 2 * rank, 0);
  return input.map((size, axis) => ({
    input: size,
    kernel: kernel[axis],
    stride: strides[axis],
    dilation: dilations[axis],
    padBefore: pads[axis],
    padAfter: pads[axis + rank],
  }));
}

/** Kernels add two positions of an axis in int32. */
const LONGEST_AXIS = 2 ** 30 - 1;

function checkSpan(span: number): void {
  check(
    !(span > LONGEST_AXIS),
    () => `the window spans ${span} positions of an axis, and the limit is 2^30 - 1`,
  );
}

function splitPadding(
  total: number,
  extraGoesAfter: boolean,
): { padBefore: number; padAfter: number } {
  const padBefore = extraGoesAfter ? Math.floor(total / 2) : Math.ceil(total / 2);
  return { padBefore, padAfter: total - padBefore };
}

/** The window of a convolution or pooling. `input` and `kernel` are spatial dims. */
export function windowGeometry(
  input: Dims,
  kernel: Dims,
  attributes: WindowAttributes,
): WindowAxis[] {
  const { auto_pad, ceil_mode } = attributes;
  return declaredAxes(input, kernel, attributes).map((axis) => {
    const extent = (axis.kernel - 1) * axis.dilation + 1;
    if (auto_pad === "SAME_UPPER" || auto_pad === "SAME_LOWER") {
      const output = Math.ceil(axis.input / axis.stride);
      const total = Math.max((output - 1) * axis.stride + extent - axis.input, 0);
      checkSpan(axis.input + total);
      return { ...axis, output, ...splitPadding(total, auto_pad === "SAME_UPPER") };
    }
    const padded = axis.input + axis.padBefore + axis.padAfter;
    checkSpan(Math.max(padded, extent));
    const steps = (padded - extent) / axis.stride;
    let output = (ceil_mode ? Math.ceil(steps) : Math.floor(steps)) + 1;
    // The last window must start inside the input or the padding before it.
    if (ceil_mode && (output - 1) * axis.stride >= axis.input + axis.padBefore) output--;
    const isTooSmall = output < (axis.input === 0 ? 0 : 1);
    check(
      !isTooSmall,
      () => `a window of ${extent} does not fit an axis of ${padded}, padding included`,
    );
    return { ...axis, output };
  });
}

export function pooledDims(
  dims: Dims,
  attributes: WindowAttributes & { readonly kernel_shape: Dims },
): Dims {
  const window = windowGeometry(dims.slice(2), attributes.kernel_shape, attributes);
  return [dims[0], dims[1], ...window.map((axis) => axis.output)];
}

export function globallyPooledDims(dims: Dims): Dims {
  check(dims.length >= 2, "the input needs a batch axis and a channel axis");
  return dims.map((size, axis) => (axis < 2 ? size : 1));
}

export interface TransposedWindowAttributes extends WindowAttributes {
  readonly output_padding?: readonly number[];
  readonly output_shape?: readonly number[];
}

/**
 * The window of ConvTranspose: tap `k` of input `i` adds to output
 * `i * stride - padBefore + k * dilation`.
 */
export function transposedWindowGeometry(
  input: Dims,
  kernel: Dims,
  attributes: TransposedWindowAttributes,
): WindowAxis[] {
  const { auto_pad, output_shape } = attributes;
  const outputPadding = perAxis("output_padding", attributes.output_padding, input.length, 0);
  // Some exporters include the batch and channel axes.
  const wanted =
    output_shape?.length &&
    perAxis("output_shape", output_shape.slice(-input.length), input.length, 0);
  return declaredAxes(input, kernel, attributes).map((axis, index) => {
    const full =
      axis.stride * (axis.input - 1) + outputPadding[index] + (axis.kernel - 1) * axis.dilation + 1;
    checkSpan(full);
    if (!wanted && auto_pad !== "SAME_UPPER" && auto_pad !== "SAME_LOWER") {
      const output = full - axis.padBefore - axis.padAfter;
      check(!(output < 0), () => `pads remove more than the ${full} outputs that an axis has`);
      return { ...axis, output };
    }
    const output = wanted ? wanted[index] : axis.input * axis.stride;
    return {
      ...axis,
      output,
      ...splitPadding(Math.max(full - output, 0), auto_pad === "SAME_UPPER"),
    };
  });
}
