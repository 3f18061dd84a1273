// Runs real models on Sardonyx, checks the answers against onnxruntime-node's, and times them
// beside onnxruntime-web.
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { findPython } from "../../bench/options.ts";
import { figure, markdownTable, times } from "../../bench/report/table.ts";
import { median, medianRatio } from "../../bench/statistics.ts";
import { inWorkspace } from "../helpers/hosts.ts";
import { CASES, judge } from "./cases.js";
import { bunHost, EXAMPLE, startChromiumHost } from "./hosts.js";

const USAGE = `usage: bun test/models/compare.js [flags] [CASE...]

  --browser        Run Sardonyx and onnxruntime-web in Chromium, and not in Bun
  --provider NAME  Sardonyx's execution provider: wasm (the default), cpu for the native backend, or webgpu with --browser
  --rounds N       Timed rounds (default 5). With 0 it only checks the answers
  --threads N      Default 1
  --cache FOLDER   Where the models are kept (default .cache/models; all of them take 2 GB)
  --python PATH    A Python, or its environment, that makes missing models (or SARDONYX_PYTHON)

cases: ${Object.keys(CASES).join(" ")}`;

const text = (fallback) => ({ type: "string", default: fallback });
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    browser: { type: "boolean" },
    help: { type: "boolean" },
    provider: text("wasm"),
    rounds: text("5"),
    threads: text("1"),
    cache: text(inWorkspace(".cache/models")),
    python: text(process.env.SARDONYX_PYTHON),
  },
});
const chosen = positionals.length > 0 ? positionals : Object.keys(CASES);
const [rounds, threads, folder] = [
  Number(flags.rounds),
  Number(flags.threads),
  resolve(flags.cache),
];
if (
  flags.help ||
  !chosen.every((name) => Object.hasOwn(CASES, name)) ||
  !(rounds >= 0 && threads >= 1)
) {
  console.error(USAGE);
  process.exit(flags.help ? 0 : 2);
}

function prepare(command, cwd) {
  if (!Bun.spawnSync(command, { cwd, stdio: ["ignore", 2, 2] }).success) {
    throw new Error(`${command.join(" ")} failed.`);
  }
}

function jobOf({ name, dtype }, provider) {
  const sessionOptions = {
    executionProviders: [provider],
    intraOpNumThreads: threads,
    logSeverityLevel: 3,
  };
  return { name, dtype, folder, sessionOptions };
}

async function compare(host, testCase) {
  await using reference = await bunHost.open("onnxruntime-node", jobOf(testCase, "cpu"));
  await using own = await host.open("sardonyx/ort", jobOf(testCase, flags.provider));
  const expected = await reference.run();
  const verdict = judge(testCase, await own.run(), expected);
  if (rounds === 0) return { verdict };

  await using peer = await host.open("onnxruntime-web", jobOf(testCase, "wasm"));
  const peerVerdict = judge(testCase, await peer.run(), expected);
  const [ownTimes, peerTimes] = [[], []];
  for (let round = 0; round < rounds; round++) {
    ownTimes.push((await own.run()).milliseconds);
    peerTimes.push((await peer.run()).milliseconds);
  }
  return {
    verdict,
    timing: [
      peerVerdict.summary,
      figure(median(ownTimes)),
      times(medianRatio(peerTimes, ownTimes)),
    ],
  };
}

prepare([process.execPath, "install", "--frozen-lockfile", "--silent"], EXAMPLE);
const models = new Set(chosen.map((label) => CASES[label].name));
prepare([findPython(flags.python), join(import.meta.dir, "make.py"), folder, ...models]);

await using host = flags.browser ? await startChromiumHost(folder) : bunHost;
const timingHeadings =
  rounds > 0 ? ["onnxruntime-web's difference", "Time (ms)", "Speed to onnxruntime-web"] : [];
const rows = [["Case", "Difference from onnxruntime-node", ...timingHeadings]];
for (const label of chosen) {
  const { verdict, timing = [] } = await compare(host, CASES[label]);
  console.error(
    `${verdict.fault ? "FAILED" : "passed"} ${label}: ${[verdict.fault ?? verdict.summary, ...timing].join(" | ")}`,
  );
  if (verdict.fault) process.exitCode = 1;
  rows.push([label, verdict.summary, ...timing]);
}
console.log(markdownTable(rows));
