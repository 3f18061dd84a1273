// Writes PNGs in every form that the format allows.
import { crc32, deflateSync } from "node:zlib";

const COLOUR_TYPES = { grey: 0, rgb: 2, palette: 3, greyAlpha: 4, rgba: 6 };
const WHOLE = [[0, 0, 1, 1]];
const ADAM7 = [
  [0, 0, 8, 8],
  [4, 0, 8, 8],
  [0, 4, 4, 8],
  [2, 0, 4, 4],
  [0, 2, 2, 4],
  [1, 0, 2, 2],
  [0, 1, 1, 2],
];

function uint32(value) {
  return [24, 16, 8, 0].map((shift) => (value >>> shift) & 255);
}

function chunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), Buffer.from(data)]);
  return Buffer.concat([Buffer.from(uint32(data.length)), body, Buffer.from(uint32(crc32(body)))]);
}

function pack(samples, depth) {
  const bits = samples.map((sample) => sample.toString(2).padStart(depth, "0")).join("");
  return bits.match(/.{1,8}/g).map((byte) => Number.parseInt(byte.padEnd(8, "0"), 2));
}

function filter(kind, row, above, step) {
  return row.map((byte, at) => {
    const [left, up, corner] = [row[at - step] ?? 0, above[at] ?? 0, above[at - step] ?? 0];
    const distance = (value) => Math.abs(left + up - corner - value);
    const [paeth] = [left, up, corner].sort((a, b) => distance(a) - distance(b));
    return (byte - [0, left, up, (left + up) >> 1, paeth][kind]) & 255;
  });
}

/**
 * `pixel(x, y)` gives a pixel's samples, and `chunks` the extra chunks by type. Rows take the five
 * filters in turn.
 */
export function writePng({
  width,
  height,
  pixel,
  colour = "rgb",
  depth = 8,
  interlaced = false,
  chunks = {},
  zlib = {},
}) {
  const step = Math.ceil((pixel(0, 0).length * depth) / 8);
  const lines = [];
  for (const [left, top, across, down] of interlaced ? ADAM7 : WHOLE) {
    let above = [];
    for (let y = top; y < height && left < width; y += down) {
      const samples = [];
      for (let x = left; x < width; x += across) samples.push(...pixel(x, y));
      const row = pack(samples, depth);
      lines.push([lines.length % 5, ...filter(lines.length % 5, row, above, step)]);
      above = row;
    }
  }
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", [
      ...uint32(width),
      ...uint32(height),
      depth,
      COLOUR_TYPES[colour],
      0,
      0,
      Number(interlaced),
    ]),
    ...Object.entries(chunks).map(([type, data]) => chunk(type, data)),
    chunk("IDAT", deflateSync(Buffer.from(lines.flat()), zlib)),
    chunk("IEND", []),
  ]);
}
