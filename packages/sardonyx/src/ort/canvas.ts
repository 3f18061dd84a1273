// The parts of image conversion that need a browser.

import { SardonyxError } from "@sardonyx/core";
import { messageOf } from "@sardonyx/core/plugin";
import type { Picture } from "../image/picture.ts";
import { invalid } from "../invalid.ts";

/** A string is a URL. */
export type ImageSource = Picture | HTMLImageElement | ImageBitmap | string;

export function isImageElement(image: unknown): image is HTMLImageElement {
  return typeof HTMLImageElement === "function" && image instanceof HTMLImageElement;
}

function draw(image: HTMLImageElement | ImageBitmap): Picture {
  const { width, height } = image;
  if (!(width > 0 && height > 0)) {
    throw invalid("The image has no pixels. Wait until it has loaded.");
  }
  const context = new OffscreenCanvas(width, height).getContext(
    "2d",
  ) as OffscreenCanvasRenderingContext2D;
  context.drawImage(image, 0, 0, width, height);
  return context.getImageData(0, 0, width, height);
}

async function download(url: string): Promise<ImageBitmap> {
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    return await createImageBitmap(await response.blob());
  } catch (cause) {
    throw new SardonyxError("LOAD_FAILED", `Cannot read the image: ${messageOf(cause)}`, { cause });
  }
}

export async function pictureOf(image: ImageSource): Promise<Picture> {
  if (typeof image !== "string" && (typeof image !== "object" || image === null)) {
    throw new TypeError("The image must be ImageData, an image element, an ImageBitmap or a URL.");
  }
  if (typeof image === "object" && "data" in image) return image;
  if (typeof OffscreenCanvas !== "function") {
    throw invalid(
      'This host has no canvas. Pass what `await decodeImage(bytes)` of "sardonyx/image" returns.',
    );
  }
  return draw(typeof image === "string" ? await download(image) : image);
}

export function toHostImageData({ data, width, height }: Picture): ImageData {
  const bytes = data as Uint8ClampedArray<ArrayBuffer>;
  if (typeof ImageData === "function") return new ImageData(bytes, width, height);
  return { data: bytes, width, height, colorSpace: "srgb" };
}

export function toDataUrl(image: ImageData): string {
  if (typeof document === "undefined") {
    throw invalid("toDataURL works only in a page. Use toImageData.");
  }
  const canvas = Object.assign(document.createElement("canvas"), {
    width: image.width,
    height: image.height,
  });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas.toDataURL();
}
