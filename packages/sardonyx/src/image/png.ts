import { type DecodedPng, decode } from "fast-png";
import { MOST_MEGAPIXELS, type Picture, RGBA } from "./picture.ts";
import { readHeader, splitPasses } from "./png-passes.ts";

/** Reads a row's samples, which are packed from the top bit down if they are narrower than a byte. */
function sampleReader({ data, depth, width, channels }: DecodedPng): (row: number, index: number) => number {
  if (depth >= 8) return (row, index) => data[row * width * channels + index];
  const rowBytes = Math.ceil((width * depth) / 8);
  return (row, index) => {
    const bit = index * depth;
    return (data[row * rowBytes + (bit >> 3)] >> (8 - depth - (bit & 7))) & ((1 << depth) - 1);
  };
}

function toRgba(png: DecodedPng): Uint8ClampedArray {
  const { width, height, channels, depth, transparency } = png;
  // A true-colour file may carry a palette too, as a mere suggestion.
  const palette = channels === 1 ? png.palette : undefined;
  const sample = sampleReader(png);
  const toByte = 255 / (2 ** depth - 1);
  const colourStep = channels >= 3 ? 1 : 0;
  const data = new Uint8ClampedArray(width * height * RGBA).fill(255);
  for (let row = 0, to = 0; row < height; row++) {
    for (let from = 0; from < width * channels; from += channels, to += RGBA) {
      if (palette) {
        data.set(palette[sample(row, from)] ?? [0, 0, 0], to);
        continue;
      }
      let isKeyColour = transparency !== undefined;
      for (let channel = 0; channel < 3; channel++) {
        const value = sample(row, from + channel * colourStep);
        isKeyColour &&= value === transparency?.[channel * colourStep];
        data[to + channel] = value * toByte;
      }
      if (channels % 2 === 0) data[to + 3] = sample(row, from + channels - 1) * toByte;
      else if (isKeyColour) data[to + 3] = 0;
    }
  }
  return data;
}

export function decodePng(bytes: Uint8Array): Picture {
  const { width, height, depth, isInterlaced } = readHeader(bytes);
  if (width * height > MOST_MEGAPIXELS * 1e6) {
    throw new Error(`${width}x${height} is over the limit of ${MOST_MEGAPIXELS} megapixels`);
  }
  if (!isInterlaced || depth >= 8) return { width, height, data: toRgba(decode(bytes, { checkCrc: true })) };

  const pixels = new Uint32Array(width * height);
  for (const { file, left, top, across, down } of splitPasses(bytes)) {
    const pass = new Uint32Array(toRgba(decode(file)).buffer);
    for (let y = top, from = 0; y < height; y += down) {
      for (let x = left; x < width; x += across) pixels[y * width + x] = pass[from++];
    }
  }
  return { width, height, data: new Uint8ClampedArray(pixels.buffer) };
}
