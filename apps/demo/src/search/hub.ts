// The model's files on the Hugging Face Hub, and the browser's copy of them.

const FOLDER = "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main/";
const CACHE = "sardonyx-demo";

export const MODEL_FILE = "onnx/model_quantized.onnx";

/** Pages without HTTPS have no caches, and private windows may refuse them. The demo then downloads each time. */
async function openCache(): Promise<Cache | undefined> {
  return globalThis.caches?.open(CACHE).catch(() => undefined);
}

export async function isModelCached(): Promise<boolean> {
  return (await (await openCache())?.match(FOLDER + MODEL_FILE)) !== undefined;
}

async function download(url: string): Promise<Response> {
  const response = await fetch(url).catch((cause) => {
    throw new Error(`${url} could not be reached. Check your connection, and try again.`, { cause });
  });
  if (!response.ok) throw new Error(`${url} answered with status ${response.status}. Try again later.`);
  return response;
}

/** Reads a file from the cache, or else from the Hub. Only a file that `read` accepts is kept. */
export async function readFromHub<Result>(path: string, read: (file: Response) => Promise<Result>): Promise<Result> {
  const url = FOLDER + path;
  const cache = await openCache();
  const cached = await cache?.match(url);
  if (cached) return read(cached);

  const response = await download(url);
  const copy = response.clone();
  const result = await read(response);
  // A full disk costs only the cached second load.
  await cache?.put(url, copy).catch(() => {});
  return result;
}
