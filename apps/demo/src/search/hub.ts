// The model's files on the Hugging Face Hub, and the browser's copy of them.

const CACHE = "sardonyx-demo";
const FOLDER = "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main/";

export const TOKENIZER_URLS = [`${FOLDER}tokenizer.json`, `${FOLDER}tokenizer_config.json`];
export const MODEL_URL = `${FOLDER}onnx/model_quantized.onnx`;
export const CACHED = { cache: CACHE };

/**
 * Pages without HTTPS have no caches, and private windows may refuse them. The demo then downloads
 * each time.
 */
async function openCache(): Promise<Cache | undefined> {
  return globalThis.caches?.open(CACHE).catch(() => undefined);
}

export async function isModelCached(): Promise<boolean> {
  const cache = await openCache();
  return (await cache?.match(MODEL_URL).catch(() => undefined)) !== undefined;
}

export async function evict(urls: readonly string[]): Promise<void> {
  const cache = await openCache();
  await Promise.allSettled(urls.map((url) => cache?.delete(url)));
}
