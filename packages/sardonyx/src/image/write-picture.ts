// Resizes and normalises row by row, so that what is half done is small enough to stay in the
// cache.
import type { Frame } from "./frame.ts";
import type { Settings } from "./options.ts";
import { type Picture, RGB, RGBA } from "./picture.ts";
import { coveredBy, tapsAlong } from "./taps.ts";
import { reserve } from "./workspace.ts";

/**
 * The plane of a row that each of the tensor's channels comes from. Grey takes the place of red.
 */
export const PLANES = { rgb: [0, 1, 2], bgr: [2, 1, 0], grey: [0] };

/**
 * The loops take this many of the picture's rows at once, and rows whose length is a multiple of
 * it.
 */
const BAND = 4;
const FLOAT = 4;
const DOUBLE = 8;

function inWholeBands(count: number): number {
  return Math.ceil(count / BAND) * BAND;
}

/**
 * Sets up the resizing of one picture. The rows that it makes have a plane of `plane` doubles for
 * each colour.
 */
function openPicture(
  { width, height, data }: Picture,
  { x, y }: Frame,
  { filter, background }: Settings,
) {
  const [across, down] = [tapsAlong(x, filter), tapsAlong(y, filter)];
  const depth = data.length / (width * height);
  const left = across.sources[0];
  const offsets = across.sources.map((column) => (column - left) * depth);
  const stride = offsets[offsets.length - 1] + depth;
  const plane = inWholeBands(coveredBy(x));
  const rowBytes = RGB * plane * DOUBLE;
  // The ring holds the rows of the longest run, wherever in a band it starts.
  const ringRows = inWholeBands(down.longestRun + BAND - 1);
  const { loops, buffer, at } = reserve({
    background: RGB * DOUBLE,
    offsets: offsets.byteLength,
    runs: across.runs.byteLength,
    across: across.weights.byteLength,
    down: down.weights.byteLength,
    band: BAND * stride,
    columns: offsets.length * BAND * RGB * DOUBLE,
    ring: ringRows * rowBytes,
    row: rowBytes,
    values: RGB * plane * FLOAT,
  });
  new Float64Array(buffer, at.background).set(background);
  new Int32Array(buffer, at.offsets).set(offsets);
  new Int32Array(buffer, at.runs).set(across.runs);
  new Float64Array(buffer, at.across).set(across.weights);
  new Float64Array(buffer, at.down).set(down.weights);
  const band = new Uint8Array(buffer, at.band);
  // A Buffer's own `subarray` is slower.
  const bytes = new Uint8Array(data.buffer, data.byteOffset, data.length);

  function readBand(first: number): void {
    for (let row = 0; row < BAND; row++) {
      const source = down.sources[Math.min(first + row, down.sources.length - 1)];
      const from = (source * width + left) * depth;
      band.set(bytes.subarray(from, from + stride), row * stride);
    }
    loops.flatten(
      at.band,
      stride,
      Number(depth === RGBA),
      at.offsets,
      offsets.length,
      at.background,
      at.columns,
    );
    loops.mix_columns(
      at.columns,
      at.runs,
      coveredBy(x),
      at.across,
      at.ring + (first % ringRows) * rowBytes,
      plane / 2,
    );
  }

  let [rowsMade, rowsRead, weights] = [0, 0, at.down];
  function makeNextRow(): void {
    const first = down.runs[2 * rowsMade];
    const count = down.runs[2 * rowsMade++ + 1];
    for (; rowsRead < first + count; rowsRead += BAND) readBand(rowsRead);
    loops.mix_rows(at.ring, ringRows, (RGB * plane) / 2, first % ringRows, count, weights, at.row);
    weights += count * DOUBLE;
  }
  return { loops, buffer, row: at.row, values: at.values, plane, makeNextRow };
}

export type Values = Float32Array | Uint16Array | Uint8Array;

export const STORAGE = { float32: Float32Array, float16: Uint16Array, uint8: Uint8Array };

/** Writes all the values of one picture in a batch. */
export function writePicture(
  picture: Picture,
  frame: Frame,
  settings: Settings,
  target: Values,
): void {
  const { channels, layout, type, range, mean, std, padding } = settings;
  const { loops, buffer, row, values, plane, makeNextRow } = openPicture(picture, frame, settings);
  const { x, y } = frame;
  const planes = PLANES[channels];
  // Channels first, the tensor has a sheet for each channel. Channels last, it has one, with all of
  // them in each pixel.
  const [sheets, step] = layout === "nchw" ? [planes.length, 1] : [1, planes.length];
  const lines = Array.from({ length: sheets }, (_, sheet) => {
    const Storage = STORAGE[type];
    return new Storage(
      buffer,
      values + sheet * plane * Storage.BYTES_PER_ELEMENT,
      coveredBy(x) * step,
    );
  });

  /** Turns the row into a line for each sheet. */
  function fillLines(): void {
    if (channels === "grey") loops.to_grey(row, plane / 2);
    for (let channel = 0; channel < planes.length; channel++) {
      const from = row + planes[channel] * plane * DOUBLE;
      const to = values + channel * (step === 1 ? plane : 1) * FLOAT;
      loops.normalise(from, plane / 2, range, mean[channel], std[channel], to, step);
    }
    if (type !== "float32") loops[`to_${type}`](values, planes.length * plane);
  }

  const sheetLength = target.length / sheets;
  if (x.scaled < x.size || y.scaled < y.size) {
    for (let colour = 0; colour < RGB; colour++) {
      new Float64Array(buffer, row + colour * plane * DOUBLE, plane).fill(
        Math.fround(padding[colour]),
      );
    }
    fillLines();
    for (const [sheet, line] of lines.entries()) {
      repeat(
        line.subarray(0, step),
        target.subarray(sheet * sheetLength, (sheet + 1) * sheetLength),
      );
    }
  }
  for (let index = 0; index < coveredBy(y); index++) {
    makeNextRow();
    fillLines();
    const to = ((Math.max(0, y.start) + index) * x.size + Math.max(0, x.start)) * step;
    for (let sheet = 0; sheet < sheets; sheet++) target.set(lines[sheet], sheet * sheetLength + to);
  }
}

function repeat(pattern: Values, target: Values): void {
  target.set(pattern);
  for (let filled = pattern.length; filled < target.length; filled *= 2) {
    target.copyWithin(filled, 0, filled);
  }
}
