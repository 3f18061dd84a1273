// The model's files on the Hugging Face Hub, and the browser's copy of them.

import type { LoadOptions } from "@sardonyx/onnx-loader";

const CACHE = "sardonyx-demo";

export const FOLDER = "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main/";
export const MODEL_URL = `${FOLDER}onnx/model_quantized.onnx`;

export const FROM_HUB: LoadOptions = {
  cache: CACHE,
  // A browser's own message says only that the fetch failed.
  fetch: (url, init) =>
    fetch(url, init).catch((cause) => {
      throw new Error("the Hub could not be reached. Check your connection, and try again", { cause });
    }),
};

/** Pages without HTTPS have no caches, and private windows may refuse them. The demo then downloads each time. */
export async function isModelCached(): Promise<boolean> {
  return (await globalThis.caches?.match(MODEL_URL, { cacheName: CACHE }).catch(() => undefined)) !== undefined;
}
