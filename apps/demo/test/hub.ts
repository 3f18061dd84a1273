// Stands in for the Hugging Face Hub in the browser, with files that are downloaded from it once.
import { join } from "node:path";

const FOLDER = "/Xenova/all-MiniLM-L6-v2/resolve/main/";
const FILES = ["tokenizer.json", "tokenizer_config.json", "onnx/model_quantized.onnx"];
const HUB = "https://huggingface.co";
const CACHE = process.env.SARDONYX_HUB_CACHE ?? join(import.meta.dirname, ".cache");

/** Resolves to the reason why the files cannot be had, if there is one. */
export async function downloadFromHub() {
  try {
    for (const name of FILES) {
      const file = Bun.file(join(CACHE, name));
      if (await file.exists()) continue;
      const url = (process.env.HF_ENDPOINT ?? HUB) + FOLDER + name;
      const response = await fetch(url, { signal: AbortSignal.timeout(60_000) });
      if (!response.ok) return `${url} answered with status ${response.status}.`;
      await Bun.write(file, await response.bytes());
    }
  } catch (error) {
    return error.message;
  }
}

/** Answers the context's requests to the Hub, and adds the name of each file to `requested`. */
export function routeHub(context, requested = []) {
  return context.route(`${HUB}${FOLDER}**`, (route) => {
    const name = route
      .request()
      .url()
      .slice((HUB + FOLDER).length);
    requested.push(name);
    return route.fulfill({
      path: join(CACHE, name),
      headers: { "access-control-allow-origin": "*" },
    });
  });
}
