import { newSums } from "./floats.ts";

/** Complex numbers, as their real and their imaginary parts. */
export interface Complex {
  readonly real: Float64Array;
  readonly imaginary: Float64Array;
}

/**
 * Replaces a signal with its spectrum. With the parts swapped, it gives the inverse times the
 * length.
 */
export type Transform = (real: Float64Array, imaginary: Float64Array) => void;

export function newComplex(length: number): Complex {
  return { real: newSums(length), imaginary: newSums(length) };
}

/** Points on the unit circle, clockwise, by the fraction of a turn. */
function rotations(length: number, turnsOf: (index: number) => number): Complex {
  const points = newComplex(length);
  for (let index = 0; index < length; index++) {
    const angle = -2 * Math.PI * turnsOf(index);
    points.real[index] = Math.cos(angle);
    points.imaginary[index] = Math.sin(angle);
  }
  return points;
}

function multiplyInPlace(real: Float64Array, imaginary: Float64Array, factors: Complex): void {
  for (let index = 0; index < factors.real.length; index++) {
    const productReal =
      real[index] * factors.real[index] - imaginary[index] * factors.imaginary[index];
    imaginary[index] =
      real[index] * factors.imaginary[index] + imaginary[index] * factors.real[index];
    real[index] = productReal;
  }
}

/** Moves each value to the index that has the bits of its own in reverse. */
function reverseBits(values: Float64Array): void {
  for (let index = 1, reversed = 0; index < values.length; index++) {
    let bit = values.length >> 1;
    for (; reversed & bit; bit >>= 1) reversed ^= bit;
    reversed ^= bit;
    if (index >= reversed) continue;
    const value = values[index];
    values[index] = values[reversed];
    values[reversed] = value;
  }
}

/** Cooley and Tukey's algorithm, for a power of two. */
function radixTwo(length: number): Transform {
  const { real: cosines, imaginary: sines } = rotations(
    Math.floor(length / 2),
    (index) => index / length,
  );
  return (real, imaginary) => {
    reverseBits(real);
    reverseBits(imaginary);
    for (let half = 1; half < length; half *= 2) {
      const stride = length / (2 * half);
      for (let start = 0; start < length; start += 2 * half) {
        for (
          let even = start, odd = start + half, turn = 0;
          even < start + half;
          even++, odd++, turn += stride
        ) {
          const turnedReal = real[odd] * cosines[turn] - imaginary[odd] * sines[turn];
          const turnedImaginary = real[odd] * sines[turn] + imaginary[odd] * cosines[turn];
          real[odd] = real[even] - turnedReal;
          imaginary[odd] = imaginary[even] - turnedImaginary;
          real[even] += turnedReal;
          imaginary[even] += turnedImaginary;
        }
      }
    }
  };
}

/**
 * Bluestein's algorithm, for any length: a convolution with a chirp, done by transforms of a power
 * of two.
 */
function bluestein(length: number): Transform {
  const padded = 2 ** Math.ceil(Math.log2(2 * length - 1));
  const [filter, work] = [newComplex(padded), newComplex(padded)];
  const transform = radixTwo(padded);
  // Whole turns are taken out first, so that the angle is precise for a large index too.
  const chirp = rotations(
    length,
    (index) => Number(BigInt(index) ** 2n % BigInt(2 * length)) / (2 * length),
  );
  for (let index = 1 - length; index < length; index++) {
    filter.real[(index + padded) % padded] = chirp.real[Math.abs(index)] / padded;
    filter.imaginary[(index + padded) % padded] = -chirp.imaginary[Math.abs(index)] / padded;
  }
  transform(filter.real, filter.imaginary);

  return (real, imaginary) => {
    multiplyInPlace(real, imaginary, chirp);
    work.real.fill(0, length).set(real);
    work.imaginary.fill(0, length).set(imaginary);
    transform(work.real, work.imaginary);
    multiplyInPlace(work.real, work.imaginary, filter);
    transform(work.imaginary, work.real);
    real.set(work.real.subarray(0, length));
    imaginary.set(work.imaginary.subarray(0, length));
    multiplyInPlace(real, imaginary, chirp);
  };
}

/** The discrete Fourier transform of one length, in O(n log n). */
export function fourierTransform(length: number): Transform {
  return 2 ** Math.round(Math.log2(length)) === length ? radixTwo(length) : bluestein(length);
}
