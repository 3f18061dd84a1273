// How the command line reads a model that may be at a URL.

import process from "node:process";
import { SingleBar } from "cli-progress";
import type { LoadOptions } from "../index.ts";
import { type Arguments, type Flags, UsageError } from "./arguments.ts";
import { decodeText, parseFile } from "./files.ts";
import { formatBytes, listNames } from "./format.ts";

export const DOWNLOAD_FLAGS: Flags = {
  header: {
    short: "H",
    value: "'NAME: VALUE'",
    help: "Send this with a download; @FILE has one a line; repeatable",
  },
  cache: { value: "FOLDER", help: "Where downloads are kept (~/.cache/sardonyx)" },
  "no-cache": { help: "Neither keep downloads nor use kept ones" },
};

function isDownload(source: string): boolean {
  return /^https?:\/\//i.test(source);
}

/** A URL without its password and query, which may hold a token. */
export function describeSource(source: string): string {
  return isDownload(source) ? source.replace(/[?#].*/s, "").replace(/\/\/[^/]*@/, "//") : source;
}

/** Nothing says which of several origins a login is meant for. */
export function checkOneOrigin(sources: readonly string[], args: Arguments): void {
  const urls = sources.filter((source) => isDownload(source) && URL.canParse(source));
  const origins = new Set(urls.map((url) => new URL(url).origin));
  if (args.has("header") && origins.size > 1) {
    throw new UsageError(
      `--header is for one origin, but the models are at ${listNames(origins)}.`,
    );
  }
}

async function readHeaders(args: Arguments): Promise<Headers | undefined> {
  if (!args.has("header")) return undefined;
  const headers = new Headers();
  for (const given of args.all("header")) {
    const text = given.startsWith("@") ? await parseFile(given.slice(1), decodeText) : given;
    for (const line of text.trim().split(/\s*\n/)) {
      const [, name = "", value = ""] = /^(.*?):(.*)$/.exec(line) ?? [];
      try {
        headers.append(name, value);
      } catch {
        // It is not quoted, since it may hold a token.
        throw new UsageError("--header takes 'NAME: VALUE', or @FILE with one such on each line.");
      }
    }
  }
  return headers;
}

function readCache(args: Arguments): LoadOptions["cache"] {
  const folder = args.text("cache");
  if (folder === "") throw new UsageError("--cache takes a folder.");
  if (folder && args.has("no-cache")) {
    throw new UsageError("--cache and --no-cache exclude each other.");
  }
  return folder ?? !args.has("no-cache");
}

/**
 * Calls `read` with the options of the flags. A download gets a progress bar, which is drawn only
 * on a terminal.
 */
export async function withLoadOptions<T>(
  sources: readonly string[],
  args: Arguments,
  read: (options: LoadOptions) => Promise<T>,
): Promise<T> {
  const options = { headers: await readHeaders(args), cache: readCache(args) };
  if (!sources.some(isDownload)) return read(options);
  const format = "Downloading {bar} {amount}";
  const bar = new SingleBar({
    format,
    stream: process.stderr,
    clearOnComplete: true,
    linewrap: true,
  });
  const onProgress: LoadOptions["onProgress"] = ({ loaded, total }) => {
    bar.setTotal(total || Infinity);
    bar.update(loaded, {
      amount: formatBytes(loaded) + (total ? ` of ${formatBytes(total)}` : ""),
    });
  };
  bar.start(Infinity, 0, { amount: "" });
  return read({ ...options, onProgress }).finally(() => bar.stop());
}
