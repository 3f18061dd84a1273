import process from "node:process";
import { SardonyxError } from "@sardonyx/core";
import { messageOf, printable, quote } from "@sardonyx/core/plugin";
import { stringify } from "lossless-json";
import { Arguments, type Flags, UsageError } from "./arguments.ts";
import type { Command } from "./command.ts";
import { bench } from "./commands/bench.ts";
import { check } from "./commands/check.ts";
import { convert } from "./commands/convert.ts";
import { diff } from "./commands/diff.ts";
import { inspect } from "./commands/inspect.ts";
import { run } from "./commands/run.ts";
import { serve } from "./commands/serve.ts";
import { DOWNLOAD_FLAGS } from "./downloads.ts";
import { table } from "./format.ts";
import { SESSION_FLAGS } from "./model.ts";

const COMMANDS: readonly Command[] = [run, inspect, bench, check, diff, convert, serve];

const COMMON_FLAGS: Flags = {
  ...SESSION_FLAGS,
  ...DOWNLOAD_FLAGS,
  json: { help: "Print one line of JSON" },
  help: { short: "h", help: "Print this help" },
};

const EXIT = { done: 0, failed: 1, usage: 2 };

/**
 * All output passes through here, so that nothing from a model or a file can steer the terminal.
 */
function print(lines: readonly string[], stream: NodeJS.WriteStream = process.stdout): void {
  stream.write(`${lines.map(printable).join("\n")}\n`);
}

/** 64-bit integers keep all their digits. JSON has no NaN or infinities, so they become strings. */
function printJson(value: unknown): void {
  const spell = (_: string, item: unknown) =>
    typeof item === "number" && !Number.isFinite(item) ? `${item}` : item;
  print([stringify(value, spell) as string]);
}

function overview(): string[] {
  return [
    "Usage: sardonyx COMMAND [options]",
    "",
    ...table(COMMANDS.map(({ name, summary }) => [name, summary])),
    "",
    "sardonyx COMMAND --help describes a command, and sardonyx --version prints the version.",
  ];
}

function help({ name, summary, operands, details, flags }: Command): string[] {
  const rows = Object.entries({ ...flags, ...COMMON_FLAGS }).map(
    ([flag, { value, short, help }]) => [
      `${short ? `-${short},` : "   "} --${flag} ${value ?? ""}`,
      help,
    ],
  );
  return [
    `Usage: sardonyx ${name} ${operands} [options]`,
    "",
    `${summary}.`,
    ...details,
    "",
    ...table(rows),
  ];
}

async function execute(command: Command, rest: readonly string[]): Promise<number> {
  const args = new Arguments(rest, { ...command.flags, ...COMMON_FLAGS });
  if (args.has("help")) {
    print(help(command));
    return EXIT.done;
  }
  if (args.operands.length === 0) {
    throw new UsageError(`Expected: sardonyx ${command.name} ${command.operands}`);
  }
  const report = await command.execute(args);
  if (args.has("json")) printJson(report.json);
  else print(report.lines);
  return report.failed ? EXIT.failed : EXIT.done;
}

function reportError(error: unknown, command: Command, asJson: boolean): number {
  const isUsage = error instanceof UsageError;
  const message = messageOf(error);
  const advice = isUsage ? [`See sardonyx ${command.name} --help.`] : [];
  print([...`sardonyx: ${message}`.split("\n"), ...advice], process.stderr);
  const code = error instanceof SardonyxError ? error.code : "FAILED";
  if (asJson) printJson({ error: { code: isUsage ? "USAGE" : code, message } });
  return isUsage ? EXIT.usage : EXIT.failed;
}

/** Resolves to the exit code. */
export async function main([first, ...rest]: readonly string[], version: string): Promise<number> {
  const command = COMMANDS.find(({ name }) => name === first);
  if (command) {
    return execute(command, rest).catch((error) =>
      reportError(error, command, rest.includes("--json")),
    );
  }
  if (["--version", "-v", "--help", "-h", "help"].includes(first)) {
    print(first === "--version" || first === "-v" ? [version] : overview());
    return EXIT.done;
  }
  const complaint =
    first === undefined ? [] : [`sardonyx: there is no command ${quote(first)}.`, ""];
  print([...complaint, ...overview()], process.stderr);
  return EXIT.usage;
}
