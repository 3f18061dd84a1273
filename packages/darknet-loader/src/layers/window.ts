// What convolutions and pools share.
import { Tensor } from "@sardonyx/core";
import type { GraphBuilder } from "../graph-builder.ts";
import type { Section } from "../section.ts";
import { describeShape, type Shape } from "./layer.ts";

/** Vertical, then horizontal. */
export type Strides = readonly number[];

export interface Stepping {
  /** Those of the layer's own window. */
  readonly strides: Strides;
  /** The layer's final shape, from that of its window's result. */
  shapeAfter(shape: Shape): Shape;
  /** The layer's final output, from its window's result. */
  finish(graph: GraphBuilder, x: string, channels: number): string;
}

/** The taps along one axis, by the value of `antialiasing`. */
const BLURS = { 1: [0.25, 0.5, 0.25], 2: [0.5, 0.5] };

/** `padding` counts both sides. */
export function windowShape(
  section: Section,
  input: Shape,
  size: number,
  padding: number,
  strides: Strides,
): Shape {
  const [height, width] = [input.height, input.width].map((length, axis) => {
    return Math.floor((length + padding - size) / strides[axis]) + 1;
  });
  if (height > 0 && width > 0) return { channels: input.channels, height, width };
  throw section.invalid(
    `a window of size ${size} does not fit its input of ${describeShape(input)}`,
    "size",
  );
}

/** With `antialiasing`, the window moves by one pixel and a blur takes the strides. */
export function readStepping(section: Section, antialiasing: number): Stepping {
  const stride = section.count("stride", 1);
  const strides = [section.count("stride_y", stride), section.count("stride_x", stride)];
  if (antialiasing === 0) return { strides, shapeAfter: (shape) => shape, finish: (_, x) => x };

  const taps = BLURS[antialiasing === 2 ? 2 : 1];
  const size = taps.length;
  const padding = Math.floor((size - 1) / 2);
  return {
    strides: [1, 1],
    shapeAfter: (shape) => windowShape(section, shape, size, 2 * padding, strides),
    finish(graph, x, channels) {
      const square = taps.flatMap((row) => taps.map((column) => row * column));
      const blur = new Tensor("float32", new Array(channels).fill(square).flat(), [
        channels,
        1,
        size,
        size,
      ]);
      const pads = [padding, padding, padding, padding];
      return graph.op("Conv", [x, blur], {
        kernel_shape: [size, size],
        group: channels,
        strides,
        pads,
      });
    },
  };
}
