import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";

export const ROOT = resolve(import.meta.dirname, "..");
export const CACHE = join(ROOT, ".cache");
export const HOSTS = {
  bun: [process.execPath],
  deno: [join(ROOT, "node_modules/.bin/deno"), "run", "--allow-all", "--no-lock"],
  node: ["node"],
};
const SECTION_NAMES = [
  "latency",
  "native",
  "start",
  "memory",
  "language",
  "transformers",
  "perplexity",
  "attention",
  "timer",
  "planning",
  "kernels",
  "operators",
] as const;
export type SectionName = (typeof SECTION_NAMES)[number];

export const USAGE = `Times Sardonyx beside onnxruntime-web, onnxruntime-node and node-llama-cpp.

usage: bun run bench [flags]

  --host NAME     ${Object.keys(HOSTS).join(", ")} (default bun)
  --only A,B      Some of: ${SECTION_NAMES.join(", ")}
  --models A,B    Only these models, as the tables name them; for operators, these operators
  --threads A,B   Thread counts (default 1,2). perplexity and attention take the highest
  --tokens A,B    Prompt lengths for language, perplexity and attention
  --quick         Few rounds and tokens: rough figures
  --json          Print JSON, with every round's time
  --write         Put the tables and the chart in docs/performance.md
  --cache FOLDER  Where the models are kept (or SARDONYX_BENCH_CACHE; default .cache/bench-models)
  --python PATH   A Python, or its environment, that makes missing models (or SARDONYX_PYTHON)`;

/** A mistake of the user's or a missing tool, which is shown without a stack. */
export class UsageError extends Error {}

export function checkNames(flag: string, given: readonly string[], known: readonly string[]): void {
  const unknown = given.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new UsageError(`--${flag} takes ${known.join(", ")}; not "${unknown}".`);
  }
}

function parseFlags(args: string[]) {
  const [text, flag] = [{ type: "string" }, { type: "boolean" }] as const;
  const choices = {
    host: text,
    only: text,
    models: text,
    threads: text,
    tokens: text,
    quick: flag,
  };
  try {
    return parseArgs({
      args,
      options: { ...choices, json: flag, write: flag, cache: text, python: text, help: flag },
    });
  } catch (error) {
    throw new UsageError(`${(error as Error).message}\n\n${USAGE}`);
  }
}

function readCounts(flag: string, text: string): number[] {
  const counts = text.split(",").map(Number);
  if (counts.every((count) => Number.isInteger(count) && count >= 1)) return counts;
  throw new UsageError(`--${flag} takes whole numbers from 1 up, not "${text}".`);
}

export function findPython(given: string | undefined): string {
  const inEnvironment = join(given ?? join(CACHE, "python"), "bin/python");
  return existsSync(inEnvironment) ? inEnvironment : (given ?? "python3");
}

export function readOptions(args: string[], environment: Record<string, string | undefined>) {
  const { json, write, help, cache, python, ...choices } = parseFlags(args).values;
  const { host = "bun", quick = false } = choices;
  const only = choices.only?.split(",") ?? SECTION_NAMES;
  const threads = readCounts("threads", choices.threads ?? "1,2");
  checkNames("host", [host], Object.keys(HOSTS));
  checkNames("only", only, SECTION_NAMES);
  const words = Object.entries(choices).map(([name, value]) =>
    value === true ? `--${name}` : `--${name} ${value}`,
  );
  return {
    host: host as keyof typeof HOSTS,
    sections: SECTION_NAMES.filter((name) => only.includes(name)),
    models: choices.models?.split(","),
    threads,
    tokens: choices.tokens === undefined ? undefined : readCounts("tokens", choices.tokens),
    quick,
    rounds: quick ? 3 : 9,
    json,
    write,
    help,
    cache: resolve(cache ?? environment.SARDONYX_BENCH_CACHE ?? join(CACHE, "bench-models")),
    python: findPython(python ?? environment.SARDONYX_PYTHON),
    /** What repeats the measurement on another machine. */
    command: ["bun run bench", ...words].join(" "),
  };
}

export type Options = ReturnType<typeof readOptions>;
