import exifr from "exifr";
import { type Picture, RGBA } from "./picture.ts";

/** For each EXIF orientation, whether the stored columns and rows run backwards, and whether they trade places. */
const TURNS: Readonly<Record<number, { mirror?: true; flip?: true; transpose?: true } | undefined>> = {
  2: { mirror: true },
  3: { mirror: true, flip: true },
  4: { flip: true },
  5: { transpose: true },
  6: { transpose: true, flip: true },
  7: { transpose: true, mirror: true, flip: true },
  8: { transpose: true, mirror: true },
};

export async function turnUpright(stored: Picture, file: Uint8Array): Promise<Picture> {
  // Viewers show a picture whose metadata is damaged as it is stored.
  const orientation = await exifr.orientation(file).catch(() => undefined);
  const turn = TURNS[orientation ?? 1];
  if (!turn) return stored;

  const [width, height] = turn.transpose ? [stored.height, stored.width] : [stored.width, stored.height];
  const data = new Uint8Array(stored.data.length);
  for (let row = 0; row < stored.height; row++) {
    const y = turn.flip ? stored.height - 1 - row : row;
    for (let column = 0; column < stored.width; column++) {
      const x = turn.mirror ? stored.width - 1 - column : column;
      const from = (row * stored.width + column) * RGBA;
      const to = (turn.transpose ? x * width + y : y * width + x) * RGBA;
      for (let channel = 0; channel < RGBA; channel++) data[to + channel] = stored.data[from + channel];
    }
  }
  return { width, height, data };
}
