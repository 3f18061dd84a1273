// libjpeg-turbo and libpng, which Pillow's results also come from, behind the wrappers in the
// folder `c`.
import { type CodecHost, instantiate } from "../generated/codecs.js";
import { MOST_MEGAPIXELS, type Picture, RGBA, type Size } from "./picture.ts";

export interface Decoded {
  readonly picture: Picture;
  /** The contents of a PNG's eXIf chunk. */
  readonly exif?: Uint8Array;
}

/** The C library imports these. It would print only through handlers that the wrappers replace. */
const SYSTEM = { env: { emscripten_notify_memory_growth() {} }, wasi_snapshot_preview1: {} };

export function runCodec(format: "jpeg" | "png", file: Uint8Array): Decoded {
  let size: Size;
  let picture: Picture | undefined;
  let exif: Uint8Array | undefined;
  const bytesFrom = (address: number) => new Uint8Array(codecs.memory.buffer, address);
  const host: CodecHost = {
    fail(reason) {
      const text = bytesFrom(reason);
      throw new Error(new TextDecoder().decode(text.subarray(0, text.indexOf(0))));
    },
    announce_size(width, height) {
      size = { width, height };
      if (width * height <= MOST_MEGAPIXELS * 1e6) return;
      throw new Error(`${width}x${height} is over the limit of ${MOST_MEGAPIXELS} megapixels`);
    },
    deliver_pixels(rgba) {
      picture = { ...size, data: bytesFrom(rgba).slice(0, size.width * size.height * RGBA) };
    },
    deliver_exif(address, length) {
      exif = bytesFrom(address).slice(0, length);
    },
  };
  // A new instance for each picture: its memory is freed whole, and no damaged file leaves state
  // behind.
  const codecs = instantiate({ host, ...SYSTEM });
  codecs._initialize();
  const address = codecs.malloc(file.length);
  if (address === 0) throw new Error("there is not enough memory for it");
  bytesFrom(address).set(file);
  try {
    codecs[`decode_${format}`](address, file.length);
  } catch (error) {
    // What follows the pixels need not be sound.
    if (!picture) throw error;
  }
  return { picture: picture as Picture, exif };
}
