import { type Browser, chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
/** These give a headless browser WebGL 2, computed in software, and keep 2D canvases off that slow path. */
const SOFTWARE_WEBGL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-accelerated-2d-canvas"];

export function launchChromium(): Promise<Browser> {
  const executablePath = process.env.CHROMIUM_PATH || NAMES.map((name) => Bun.which(name)).find(Boolean);
  if (!executablePath) throw new Error("Chromium is not on the PATH, and CHROMIUM_PATH is not set.");
  return chromium.launch({ executablePath, args: SOFTWARE_WEBGL });
}
