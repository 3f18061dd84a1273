// Checks every code sample of the README, docs/ and the packages' READMEs. See samples.ts.
//
// usage: bun test/docs/run-samples.ts FOLDER [PAGE...]
//
// Each page gets a scratch folder that looks like the checkout, and also has the models and
// pictures of FOLDER.
import {
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { inWorkspace } from "../helpers/hosts.ts";
import { findSamples, PAGES } from "./samples.ts";

const TIME_LIMIT = 120_000;
const INTERPRETERS = {
  ts: ["bun"],
  js: ["bun"],
  sh: ["bash", "-euo", "pipefail"],
  python: ["python"],
};

function makeScratchFolder(files) {
  const scratch = mkdtempSync(join(tmpdir(), "sardonyx-samples-"));
  for (const source of [inWorkspace(""), resolve(files)]) {
    for (const name of readdirSync(source)) symlinkSync(join(source, name), join(scratch, name));
  }
  return scratch;
}

function start({ language, code, line }, cwd) {
  if (!INTERPRETERS[language]) throw new Error(`nothing runs ${language}`);
  const path = join(cwd, `sample-${line}.${language}`);
  writeFileSync(path, code);
  const log = Bun.file(`${path}.log`);
  // In a group of its own, so that a signal reaches what a shell has started.
  const options = { cwd, detached: true, stdout: "ignore", stderr: log };
  const child = Bun.spawn([...INTERPRETERS[language], path], options);
  const timer = setTimeout(() => process.kill(-child.pid, "SIGKILL"), TIME_LIMIT);
  child.exited.then(() => clearTimeout(timer));
  return { child, fail: async () => Promise.reject(new Error(await log.text())) };
}

const answers = (url) => fetch(url).then(Boolean, () => false);

/** Resolves to a function that stops it. */
async function serve(sample, cwd) {
  const { child, fail } = start(sample, cwd);
  while (!(await answers(sample.target))) {
    if (child.exitCode !== null || child.signalCode) await fail();
    await Bun.sleep(50);
  }
  return async () => {
    process.kill(-child.pid, "SIGTERM");
    while (await answers(sample.target)) await Bun.sleep(50);
  };
}

async function run(sample, cwd) {
  const { child, fail } = start(sample, cwd);
  if ((await child.exited) !== 0) await fail();
}

function checkExcerpt({ code, target }) {
  const source = readFileSync(inWorkspace(target), "utf8");
  const missing = code.split("\n").find((line) => !source.includes(line.trim()));
  if (missing) throw new Error(`${target} lacks the line: ${missing}`);
}

/** Resolves to the number of samples that failed. */
async function checkPage(page, files) {
  const scratch = makeScratchFolder(files);
  let stopServer = null;
  let failures = 0;
  const checks = {
    run,
    from: checkExcerpt,
    "run by": ({ target }) => {
      if (!existsSync(inWorkspace(target))) throw new Error(`there is no ${target}`);
    },
    serves: async (sample) => {
      await stopServer?.();
      stopServer = null;
      stopServer = await serve(sample, scratch);
    },
  };
  for (const sample of findSamples(readFileSync(inWorkspace(page), "utf8"))) {
    try {
      await checks[sample.check](sample, scratch);
      console.log(`ok      ${page}:${sample.line}`);
    } catch (error) {
      console.log(`FAILED  ${page}:${sample.line}\n${error.message}`);
      failures++;
    }
  }
  await stopServer?.();
  rmSync(scratch, { recursive: true });
  return failures;
}

const [files, ...chosen] = process.argv.slice(2);
for (const page of chosen.length > 0 ? chosen : PAGES) {
  if ((await checkPage(page, files)) > 0) process.exitCode = 1;
}
