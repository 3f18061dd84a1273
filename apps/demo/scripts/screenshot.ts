// Takes the README's screenshot, docs/demo.png.
import { join } from "node:path";
import { launchDemoBrowser } from "./chromium.ts";
import { bundleSite, serveSite } from "./site.ts";

const TARGET = join(import.meta.dirname, "../../../docs/demo.png");
const MOST_BYTES = 200_000;
/** The trails have grown by now, and the shell has not yet poured through its middle. */
const MOMENT_MILLISECONDS = 2600;

await using server = serveSite(await bundleSite());
await using browser = await launchDemoBrowser();
const page = await browser.newPage({
  viewport: { width: 1280, height: 720 },
  colorScheme: "light",
});
await page.goto(server.url.href);
await page.getByText("per run on WebAssembly").waitFor();
await page.waitForTimeout(MOMENT_MILLISECONDS);

const png = await new Bun.Image(await page.screenshot())
  .png({ palette: true, compressionLevel: 9 })
  .bytes();
if (png.length > MOST_BYTES) {
  throw new Error(`The screenshot has ${png.length} bytes, over ${MOST_BYTES}.`);
}
await Bun.write(TARGET, png);
console.log(`Wrote ${png.length} bytes to ${TARGET}`);
