import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { launchChromium, WITH_WEBGL, WITH_WEBGPU } from "../../scripts/chromium.ts";
import { describeMachine } from "../machine.ts";
import { makeMissingModels } from "../models.ts";
import { type Options, ROOT, readOptions, UsageError } from "../options.ts";
import { replaceMarked } from "../report/page.ts";
import { type GpuBackend, MODELS, TITLES } from "./models.ts";
import { servePage } from "./server.ts";

const [BACKEND, ...ARGS] = process.argv.slice(2) as [GpuBackend, ...string[]];
const PAGE = join(ROOT, `docs/${BACKEND}.md`);
const FLAG = /^--(headless|quick|write|cache|python)(=|$)/;

const USAGE = `Serves a page that times Sardonyx's ${TITLES[BACKEND]} backend beside onnxruntime-web's. Open it in a browser with a GPU.

usage: bun run bench:${BACKEND} [flags]

  --headless      Run the page in Chromium on its software renderer, and fail if Sardonyx is slower
  --quick         One round, not five: rough figures
  --write         Put the table in docs/${BACKEND}.md
  --cache FOLDER  As for bun run bench
  --python PATH   As for bun run bench`;

/** Resolves to whether Sardonyx was at least as fast on every model. */
async function runHeadless(url: URL, options: Options): Promise<boolean> {
  await using browser = await launchChromium([...WITH_WEBGL, ...WITH_WEBGPU]);
  const page = await browser.newPage();
  page.setDefaultTimeout(0);
  await page.goto(`${url}?rounds=${options.quick ? 1 : 5}`);
  await page.click("button");
  const body = await page.waitForSelector("body[data-state]");
  if ((await body.getAttribute("data-state")) !== "done") {
    throw new Error(await page.innerText("[role=status]"));
  }

  const table = await page.innerText("pre");
  const { hardware, versions } = describeMachine(options);
  const command = `bun run bench:${BACKEND} --headless${options.quick ? " --quick" : ""}`;
  const caption = `\`${command}\`, on a software renderer and no GPU. Chromium ${browser.version()}; ${hardware}; ${versions}.`;
  console.log(`${caption}\n\n${table}`);
  if (options.write) {
    const withoutErrors = table.replace(/( failed on [^:]+): .*/g, "$1.");
    const text = replaceMarked(
      readFileSync(PAGE, "utf8"),
      BACKEND,
      `${withoutErrors}\n\n<sub>${caption}</sub>`,
    );
    if (!text) throw new UsageError(`docs/${BACKEND}.md has no place for the table.`);
    writeFileSync(PAGE, text);
  }
  return Number(await body.getAttribute("data-ratio")) >= 1;
}

async function main(args: string[]): Promise<void> {
  if (args.some((word) => word.startsWith("-") && !FLAG.test(word))) throw new UsageError(USAGE);
  const flags = args.filter((word) => word !== "--headless");
  const options = readOptions(flags, process.env);
  makeMissingModels(options, Object.keys(MODELS[BACKEND]));
  const { url } = await servePage(options.cache, BACKEND);
  if (args.includes("--headless")) process.exit((await runHeadless(url, options)) ? 0 : 1);
  console.log(`Open ${url} in a browser, and press Ctrl+C here when it is done.`);
}

try {
  if (ARGS.includes("--help")) console.log(USAGE);
  else await main(ARGS);
} catch (error) {
  console.error(error instanceof UsageError ? error.message : error);
  process.exit(error instanceof UsageError ? 2 : 1);
}
