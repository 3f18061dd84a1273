// Starts the machine's Chromium, for the tests, the demo and the benchmarks.
import type { Browser } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

export const CHROMIUM =
  process.env.CHROMIUM_PATH || NAMES.map((name) => Bun.which(name)).find(Boolean);
export const NO_CHROMIUM = "Chromium is not on the PATH, and CHROMIUM_PATH is not set.";

/**
 * Flags that give a headless browser WebGL 2: on its own software renderer, or on the system's
 * OpenGL driver.
 */
export const WITH_WEBGL =
  process.env.WEBGL_DRIVER === "system"
    ? ["--use-gl=angle", "--use-angle=gl-egl", "--ignore-gpu-blocklist", "--enable-gpu"]
    : ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"];

/** With those, this gives it WebGPU, on the same renderer. */
export const WITH_WEBGPU = ["--enable-unsafe-webgpu"];

export async function launchChromium(args: string[] = []): Promise<Browser> {
  if (!CHROMIUM) throw new Error(NO_CHROMIUM);
  const { chromium } = await import("playwright-core");
  return chromium.launch({ executablePath: CHROMIUM, args });
}
