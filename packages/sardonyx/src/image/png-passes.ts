// fast-png misreads interlaced files of under 8 bits a pixel. Each of their passes is a plain picture, which it reads.

import { unzlibSync, zlibSync } from "fflate";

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
const HEADER = { start: 8, width: 16, height: 20, depth: 24, interlace: 28 };
/** A chunk is its length and type, then its data, then a checksum. */
const CHUNK = { head: 8, tail: 4 };
const IDAT = 0x49444154;
const IEND = 0x49454e44;

function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

function join(parts: readonly Uint8Array[]): Uint8Array {
  const joined = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    joined.set(part, offset);
    offset += part.length;
  }
  return joined;
}

/** Its checksum is left at zero. */
function chunk(type: number, data: Uint8Array): Uint8Array {
  const bytes = join([new Uint8Array(CHUNK.head), data, new Uint8Array(CHUNK.tail)]);
  viewOf(bytes).setUint32(0, data.length);
  viewOf(bytes).setUint32(4, type);
  return bytes;
}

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
  const view = viewOf(file);
  const compressed: Uint8Array[] = [];
  let preambleEnd = HEADER.start;
  for (let start = HEADER.start; view.getUint32(start + 4) !== IEND; ) {
    const dataEnd = start + CHUNK.head + view.getUint32(start);
    if (view.getUint32(start + 4) === IDAT) compressed.push(file.subarray(start + CHUNK.head, dataEnd));
    start = dataEnd + CHUNK.tail;
    if (compressed.length === 0) preambleEnd = start;
  }
  return { preamble: file.subarray(0, preambleEnd), rows: unzlibSync(join(compressed)) };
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
    const pixels = chunk(IDAT, zlibSync(rows.subarray(start, end), { level: 0 }));
    const file = join([preamble, pixels, chunk(IEND, new Uint8Array())]);
    viewOf(file).setUint32(HEADER.width, width);
    viewOf(file).setUint32(HEADER.height, height);
    file[HEADER.interlace] = 0;
    return { ...pass, file };
  });
}
