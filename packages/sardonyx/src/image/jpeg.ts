import jpeg from "jpeg-js";
import { MOST_MEGAPIXELS, type Picture } from "./picture.ts";

/** The library's own limit on memory would refuse the photographs of today's phones. */
const MOST_MEGABYTES = MOST_MEGAPIXELS * 32;
const MARKERS = { jfif: 0xe0, adobe: 0xee, scan: 0xda };

/** Whether an Adobe segment says how colours are stored. jpeg-js heeds one that says plain RGB only if told to. */
function followsAdobe(bytes: Uint8Array): boolean {
  const markers: number[] = [];
  for (
    let at = 2;
    bytes[at] === 0xff && bytes[at + 1] !== MARKERS.scan;
    at += 2 + 256 * bytes[at + 2] + bytes[at + 3]
  ) {
    markers.push(bytes[at + 1]);
  }
  return markers.includes(MARKERS.adobe) && !markers.includes(MARKERS.jfif);
}

export function decodeJpeg(bytes: Uint8Array): Picture {
  const { width, height, data } = jpeg.decode(bytes, {
    useTArray: true,
    colorTransform: followsAdobe(bytes) ? false : undefined,
    maxResolutionInMP: MOST_MEGAPIXELS,
    maxMemoryUsageInMB: MOST_MEGABYTES,
  });
  return { width, height, data };
}
