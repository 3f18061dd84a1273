// A child process takes its job as one JSON argument, and answers with one line of JSON.

import process from "node:process";
import type { RuntimeName } from "../runtimes.ts";

export interface Job {
  /** The case. */
  readonly folder: string;
  readonly threads: number;
  readonly runtimes: readonly RuntimeName[];
  /** Sardonyx's. Left out, it is wasm. */
  readonly backend?: string;
}

export interface Answer<Result> {
  readonly result?: Result;
  readonly notes: readonly string[];
}

const notes: string[] = [];

/** Adds a remark under the table. */
export function note(text: string): void {
  notes.push(text);
}

export function messageOf(error: unknown): string {
  return String(error instanceof Error ? error.message : error).split("\n")[0];
}

export async function serve<Given>(work: (job: Given) => Promise<unknown>): Promise<void> {
  const result = await work(JSON.parse(process.argv[2])).catch((error) =>
    note(`failed: ${messageOf(error)}`),
  );
  // The peers' threads would keep the process alive.
  process.stdout.write(`\n${JSON.stringify({ result, notes })}\n`, () => process.exit(0));
}
