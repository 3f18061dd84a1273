import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { InferenceSession } from "sardonyx";
import { describeMachine } from "../machine.ts";
import { makeMissingModels } from "../models.ts";
import { type Options, ROOT, readOptions, UsageError } from "../options.ts";
import { replaceMarked, toPageMarkdown } from "../report/page.ts";
import { toMarkdown } from "../report/report.ts";
import { onThreads } from "../sections/section.ts";
import { checkOverload } from "./overload.ts";
import { makeSamples } from "./samples.ts";
import { measureThroughput } from "./throughput.ts";

const MODEL = "minilm";
const PAGE = join(ROOT, "docs/serving.md");
const FLAG = /^--(threads|quick|write|cache|python)(=|$)/;

const USAGE = `Times \`sardonyx serve\` beside Bun.serve around onnxruntime-node, and then overloads it.

usage: bun run bench:serving [flags]

  --threads N     How many threads compute in each server (default: one for each core)
  --quick         One short round: rough figures
  --write         Put the table in docs/serving.md
  --cache FOLDER  As for bun run bench
  --python PATH   As for bun run bench`;

function readServingOptions(args: string[]): Options {
  if (args.some((word) => word.startsWith("-") && !FLAG.test(word))) throw new UsageError(USAGE);
  const options = readOptions(["--threads", `${availableParallelism()}`, ...args], process.env);
  if (options.threads.length > 1) throw new UsageError("--threads takes one number.");
  return { ...options, command: options.command.replace("bench", "bench:serving") };
}

async function describeBackends(folder: string): Promise<string> {
  await using session = await InferenceSession.create(join(folder, "model.onnx"), { threads: 1 });
  return [...new Set(session.explain().map(({ backend }) => backend))].join(" and ");
}

/** Resolves to whether every target is met. */
async function benchmark(options: Options): Promise<boolean> {
  makeMissingModels(options, [MODEL]);
  const folder = join(options.cache, MODEL);
  const [threads] = options.threads;
  const notes = [
    `Sardonyx used its ${await describeBackends(folder)} backend. Each server computed ${onThreads(threads)}`,
  ];
  const trial = { folder, threads, quick: options.quick, samples: await makeSamples(folder) };
  const report = await measureThroughput(trial);
  const verdicts = [...(report.verdicts ?? []), ...(await checkOverload(trial))];

  const caveat = options.quick ? ", a short run with rough figures" : "";
  const caption = `\`${options.command}\`${caveat}. ${Object.values(describeMachine(options)).join("; ")}.`;
  console.log(`${caption}\n\n${toMarkdown({ ...report, notes, verdicts })}`);
  if (options.write) {
    const markdown = toPageMarkdown({ ...report, notes });
    const page = replaceMarked(
      readFileSync(PAGE, "utf8"),
      "serving",
      `${markdown}\n\n<sub>${caption}</sub>`,
    );
    if (!page) throw new UsageError("docs/serving.md has no place for the table.");
    writeFileSync(PAGE, page);
  }
  return verdicts.every(({ outcome }) => outcome === "met");
}

// Leaving through `exit` ends the servers.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));
try {
  const args = process.argv.slice(2);
  if (args.includes("--help")) console.log(USAGE);
  else if (!(await benchmark(readServingOptions(args)))) process.exit(1);
} catch (error) {
  console.error(error instanceof UsageError ? error.message : error);
  process.exit(error instanceof UsageError ? 2 : 1);
}
