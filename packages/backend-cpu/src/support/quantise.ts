import type { DataType, Tensor } from "@sardonyx/core";
import {
  cast,
  type Dims,
  type Elements,
  elementsOf,
  fromElements,
  isFloat,
  newElements,
  roundHalfToEven,
  type ScaleGeometry,
  sizeOf,
} from "@sardonyx/core/plugin";
import { limitsOf } from "./limits.ts";

/** The values of a tensor of any type but the 64-bit integers. */
export function valuesOf(tensor: Tensor): Elements<number> {
  return elementsOf(
    isFloat(tensor.type) && tensor.type !== "float64" ? cast(tensor, "float32") : tensor,
  );
}

/** Calls `visit` with the index of each element and that of its scale. */
export function forEachScaled(
  geometry: ScaleGeometry,
  visit: (index: number, scale: number) => void,
): void {
  const { outer, size, inner, block, strides } = geometry;
  if (size * inner === 0) return;
  for (let slab = 0, index = 0; slab < outer; slab++) {
    for (let step = 0; step < size; step++) {
      const first = slab * strides[0] + Math.floor(step / block) * strides[1];
      for (let at = 0; at < inner; at++) visit(index++, first + at * strides[2]);
    }
  }
}

/** Turns a value that has been divided by its scale into an element. */
type Shift = (quotient: number, zero: number) => number;

/**
 * Makes a quantised tensor. Integers round to even before the zero point is added, and NaN becomes
 * their least value.
 */
export function quantise(
  { type, dims, saturate }: { type: DataType; dims: Dims; saturate?: boolean },
  fill: (result: Elements<number>, shift: Shift) => void,
): Tensor {
  const size = sizeOf(dims);
  if (isFloat(type)) {
    const sums = newElements<number>("float32", size);
    // Adding a zero point of 0 would lose the sign of -0.
    fill(sums, (quotient, zero) => (zero === 0 ? quotient : quotient + zero));
    return cast(fromElements("float32", sums, dims), type, { saturate });
  }
  const [least, greatest] = limitsOf(type) as number[];
  const result = newElements<number>(type, size);
  fill(result, (quotient, zero) => {
    const level = roundHalfToEven(quotient) + zero;
    return level >= least ? Math.min(level, greatest) : least;
  });
  return fromElements(type, result, dims);
}

/**
 * One of the fields of `bits` bits that follow the byte at `start`, counted from each byte's low
 * bits up.
 */
export function fieldOf(bytes: Uint8Array, start: number, index: number, bits: number): number {
  const position = index * bits;
  return (bytes[start + (position >>> 3)] >> (position & 7)) & ((1 << bits) - 1);
}

/**
 * DynamicQuantizeLinear's scale and zero point, each step rounded to float32 as onnxruntime's are.
 * NaN is passed over.
 */
export function dynamicRange(values: Iterable<number>): { scale: number; zero: number } {
  let [least, greatest] = [0, 0];
  for (const value of values) {
    if (value < least) least = value;
    if (value > greatest) greatest = value;
  }
  const scale = least === greatest ? 1 : Math.fround(Math.fround(greatest - least) / 255);
  return { scale, zero: roundHalfToEven(Math.min(Math.fround(-least / scale), 255)) || 0 };
}

/** What is left of values after DynamicQuantizeLinear and DequantizeLinear. */
export function roundToLevels(values: Float64Array): Float64Array {
  const singles = new Float32Array(values);
  const { scale, zero } = dynamicRange(singles);
  return Float64Array.from(singles, (value) => {
    const level = roundHalfToEven(Math.fround(value / scale));
    return scale * (level >= -zero ? Math.min(level, 255 - zero) : -zero);
  });
}
