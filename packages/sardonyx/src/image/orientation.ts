// exifr's full build reads PNG too, but it looks for Node's modules on import, and warns in bundles
// that lack them.
import { orientation as readOrientation } from "exifr/dist/mini.esm.mjs";
import { type Picture, RGBA } from "./picture.ts";

const EXIF_NAME = [0x45, 0x78, 0x69, 0x66, 0, 0];
/**
 * The markers that start a JPEG file and its EXIF segment, room for the segment's length, and its
 * name.
 */
const JPEG_HEAD = [0xff, 0xd8, 0xff, 0xe1, 0, 0, ...EXIF_NAME];
const JPEG_END = [0xff, 0xd9];
const LENGTH_OFFSET = 4;
const LONGEST_SEGMENT = 0xffff;

/**
 * For each EXIF orientation, whether the stored columns and rows run backwards, and whether they
 * trade places.
 */
const TURNS: Readonly<
  Record<number, { mirror?: true; flip?: true; transpose?: true } | undefined>
> = {
  2: { mirror: true },
  3: { mirror: true, flip: true },
  4: { flip: true },
  5: { transpose: true },
  6: { transpose: true, flip: true },
  7: { transpose: true, mirror: true, flip: true },
  8: { transpose: true, mirror: true },
};

export function orientationOfJpeg(file: Uint8Array): Promise<number | undefined> {
  return readOrientation(file);
}

export async function orientationOfExif(exif: Uint8Array): Promise<number | undefined> {
  // Some writers copy a JPEG's segment into a PNG with its name.
  const isNamed = EXIF_NAME.every((byte, index) => exif[index] === byte);
  const kept = exif.subarray(isNamed ? EXIF_NAME.length : 0, LONGEST_SEGMENT - JPEG_HEAD.length);
  const asJpeg = Uint8Array.from([...JPEG_HEAD, ...kept, ...JPEG_END]);
  new DataView(asJpeg.buffer).setUint16(
    LENGTH_OFFSET,
    JPEG_HEAD.length - LENGTH_OFFSET + kept.length,
  );
  return readOrientation(asJpeg);
}

export function turnUpright(stored: Picture, orientation = 1): Picture {
  const turn = TURNS[orientation];
  if (!turn) return stored;

  const [width, height] = turn.transpose
    ? [stored.height, stored.width]
    : [stored.width, stored.height];
  const data = new Uint8Array(stored.data.length);
  for (let row = 0; row < stored.height; row++) {
    const y = turn.flip ? stored.height - 1 - row : row;
    for (let column = 0; column < stored.width; column++) {
      const x = turn.mirror ? stored.width - 1 - column : column;
      const from = (row * stored.width + column) * RGBA;
      const to = (turn.transpose ? x * width + y : y * width + x) * RGBA;
      for (let channel = 0; channel < RGBA; channel++) {
        data[to + channel] = stored.data[from + channel];
      }
    }
  }
  return { width, height, data };
}
