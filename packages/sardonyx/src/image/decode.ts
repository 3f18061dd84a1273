import { messageOf } from "@sardonyx/core/plugin";
import { filetypeinfo } from "magic-bytes.js";
import { invalid } from "../invalid.ts";
import { runCodec } from "./codecs.ts";
import { orientationOfExif, orientationOfJpeg, turnUpright } from "./orientation.ts";
import type { Picture } from "./picture.ts";

export type ImageFile = Uint8Array | ArrayBuffer | Blob;

const FORMATS = [
  { name: "JPEG", codec: "jpeg", signature: [0xff, 0xd8, 0xff] },
  { name: "PNG", codec: "png", signature: [0x89, 0x50, 0x4e, 0x47] },
] as const;

async function readBytes(file: ImageFile): Promise<Uint8Array> {
  if (ArrayBuffer.isView(file)) {
    return new Uint8Array(file.buffer, file.byteOffset, file.byteLength);
  }
  if (file instanceof Blob) return new Uint8Array(await file.arrayBuffer());
  if (file instanceof ArrayBuffer) return new Uint8Array(file);
  throw invalid(
    "A picture must be ImageData, or a JPEG or PNG file as a Uint8Array, an ArrayBuffer or a Blob.",
  );
}

function describeFormat(bytes: Uint8Array): string {
  if (bytes.length === 0) return "empty";
  const [guess] = filetypeinfo(bytes.subarray(0, 256));
  return guess
    ? `in ${(guess.extension ?? guess.typename).toUpperCase()} format`
    : "in an unknown format";
}

/** Decodes a JPEG or PNG file, and turns it upright as its EXIF data says. */
export async function decodeImage(file: ImageFile): Promise<Picture> {
  const bytes = await readBytes(file);
  const format = FORMATS.find(({ signature }) =>
    signature.every((byte, index) => bytes[index] === byte),
  );
  if (!format) {
    throw invalid(`The picture is ${describeFormat(bytes)}. Only JPEG and PNG can be read.`);
  }
  try {
    const { picture, exif } = runCodec(format.codec, bytes);
    const orientation =
      format.codec === "jpeg" ? orientationOfJpeg(bytes) : exif && orientationOfExif(exif);
    // Viewers show a picture whose metadata is damaged as it is stored.
    return turnUpright(picture, await orientation?.catch(() => undefined));
  } catch (error) {
    const likely = "It may be damaged, cut short, or of a rare kind.";
    throw invalid(
      `The ${format.name} picture cannot be decoded: ${messageOf(error)}. ${likely}`,
      error,
    );
  }
}
