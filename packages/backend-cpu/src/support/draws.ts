import { newSums } from "./floats.ts";

/** Returns, call after call, so many numbers from 0 up to 1, with 53 random bits each. */
export type Draws = (count: number) => Float64Array;

/** Enough for similar seeds to have drifted apart. */
const DISCARDED_DRAWS = 8;

/**
 * Doty-Humphrey's "small fast counting" generator. Its state stays in local variables while it
 * draws.
 */
function drawInto(numbers: Float64Array, state: Int32Array): Float64Array {
  let a = state[0];
  let b = state[1];
  let c = state[2];
  let counter = state[3];
  for (let half = 0, high = 0; half < 2 * numbers.length; half++) {
    const word = (a + b + counter) | 0;
    counter = (counter + 1) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + word) | 0;
    if (half & 1) numbers[half >>> 1] = high * 2 ** -21 + (word >>> 0) * 2 ** -53;
    high = word >>> 11;
  }
  state.set([a, b, c, counter]);
  return numbers;
}

/** It starts from the 64 bits of the seed. */
function seededDraws(seed: number): Draws {
  const state = Int32Array.of(...new Int32Array(Float64Array.of(seed).buffer), 0, 1);
  const draws = (count: number) => drawInto(newSums(count), state);
  draws(DISCARDED_DRAWS);
  return draws;
}

// Each node of each session has an attributes object of its own, which all its plans share.
const drawsByNode = new WeakMap<object, Draws>();

/** A node's draws, which go on in each run from where the last one stopped. */
export function drawsOf(attributes: { readonly seed: number | undefined }): Draws {
  const draws = drawsByNode.get(attributes) ?? seededDraws(attributes.seed ?? Math.random());
  drawsByNode.set(attributes, draws);
  return draws;
}
