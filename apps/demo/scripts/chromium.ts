import type { Browser } from "playwright-core";
import { launchChromium, WITH_WEBGL, WITH_WEBGPU } from "../../../scripts/chromium.ts";

/** Its 2D canvases are kept off WebGL's software renderer, which is slow. */
export function launchDemoBrowser(): Promise<Browser> {
  return launchChromium([...WITH_WEBGL, ...WITH_WEBGPU, "--disable-accelerated-2d-canvas"]);
}
