import { digitModelUrl, flowModelUrl, sevenUrl } from "../assets.ts";
import { type GivenFile, givenFile } from "./files.ts";

const SAMPLES: Record<string, Record<string, string>> = {
  digits: { "digits.onnx": digitModelUrl, "seven.png": sevenUrl },
  flow: { "flow.onnx": flowModelUrl },
};

export function fetchSample(name: string, signal: AbortSignal): Promise<GivenFile[]> {
  const files = Object.entries(SAMPLES[name]).map(async ([path, url]) => {
    const response = await fetch(url, { signal });
    if (!response.ok) {
      throw new Error(`The sample ${path} could not be downloaded. Reload the page to try again.`);
    }
    return givenFile(path, await response.blob());
  });
  return Promise.all(files);
}
