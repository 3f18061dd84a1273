/** Returns, call after call, numbers from 0 up to 1, with 53 random bits each. */
export type Draws = () => number;

/** Enough for similar seeds to have drifted apart. */
const DISCARDED_WORDS = 16;

/** Doty-Humphrey's "small fast counting" generator, started from the 64 bits of the seed. */
function seededDraws(seed: number): Draws {
  let [a, b] = new Int32Array(Float64Array.of(seed).buffer);
  let [c, counter] = [0, 1];
  const nextWord = () => {
    const word = (a + b + counter) | 0;
    counter = (counter + 1) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + word) | 0;
    return word >>> 0;
  };
  for (let index = 0; index < DISCARDED_WORDS; index++) nextWord();
  return () => ((nextWord() >>> 11) * 2 ** 32 + nextWord()) / 2 ** 53;
}

// Each node of each session has an attributes object of its own, which all its plans share.
const drawsByNode = new WeakMap<object, Draws>();

/** A node's draws, which go on in each run from where the last one stopped. */
export function drawsOf(attributes: { readonly seed: number | undefined }): Draws {
  const draws = drawsByNode.get(attributes) ?? seededDraws(attributes.seed ?? Math.random());
  drawsByNode.set(attributes, draws);
  return draws;
}
