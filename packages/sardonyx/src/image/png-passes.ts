// fast-png misreads interlaced files of under 8 bits a pixel. Each of their passes is a plain picture, which it reads.

import { unzlibSync, zlibSync } from "fflate";
import { chunksOf, IDAT, IEND, join, makeChunk, viewOf } from "./png-chunks.ts";

const ADAM7 = [
  { left: 0, top: 0, across: 8, down: 8 },
  { left: 4, top: 0, across: 8, down: 8 },
  { left: 0, top: 4, across: 4, down: 8 },
  { left: 2, top: 0, across: 4, down: 4 },
  { left: 0, top: 2, across: 2, down: 4 },
  { left: 1, top: 0, across: 2, down: 2 },
  { left: 0, top: 1, across: 1, down: 2 },
];

type Pass = (typeof ADAM7)[number] & { readonly file: Uint8Array };

/** Offsets in the file. */
const HEADER = { width: 16, height: 20, depth: 24, interlace: 28 };

export function readHeader(file: Uint8Array): { width: number; height: number; depth: number; isInterlaced: boolean } {
  const view = viewOf(file);
  return {
    width: view.getUint32(HEADER.width),
    height: view.getUint32(HEADER.height),
    depth: view.getUint8(HEADER.depth),
    isInterlaced: view.getUint8(HEADER.interlace) !== 0,
  };
}

/** The chunks before the pixels (header, palette, transparency), and the filtered rows of all passes. */
function readParts(file: Uint8Array): { preamble: Uint8Array; rows: Uint8Array } {
  const compressed = chunksOf(file).filter(({ type }) => type === IDAT);
  if (compressed.length === 0) throw new Error("it has no pixels");
  return {
    preamble: file.subarray(0, compressed[0].start),
    rows: unzlibSync(join(compressed.map(({ data }) => data))),
  };
}

/** For files with one sample a pixel, as all of under 8 bits are. */
export function splitPasses(interlaced: Uint8Array): Pass[] {
  const header = readHeader(interlaced);
  const { preamble, rows } = readParts(interlaced);
  let end = 0;
  return ADAM7.filter(({ left, top }) => left < header.width && top < header.height).map((pass) => {
    const width = Math.ceil((header.width - pass.left) / pass.across);
    const height = Math.ceil((header.height - pass.top) / pass.down);
    const start = end;
    end += height * (1 + Math.ceil((width * header.depth) / 8));
    if (end > rows.length) throw new Error("some of its rows are missing");
    const pixels = makeChunk(IDAT, zlibSync(rows.subarray(start, end), { level: 0 }));
    const file = join([preamble, pixels, makeChunk(IEND, new Uint8Array())]);
    viewOf(file).setUint32(HEADER.width, width);
    viewOf(file).setUint32(HEADER.height, height);
    file[HEADER.interlace] = 0;
    return { ...pass, file };
  });
}
