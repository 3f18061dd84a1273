// Checks that native runs a 6 GB model from one data file, on Bun and Node: the answer, the peak of
// memory, and how late a timer comes during `create`. It needs Linux, and 6.2 GB free in the
// temporary folder and in memory.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { InferenceSession } from "sardonyx";
import { writeLargeModel } from "./model.ts";

const MODEL_BYTES = 6e9;
const MOST_PEAK_BYTES = 7e9;
const MOST_LATENESS = 100;
/** The outputs are about 0.6 in size. */
const MOST_ERROR = 1e-4;

interface Outcome {
  readonly milliseconds: number;
  readonly lateness: number;
  readonly error: number | null;
  readonly peakBytes: number;
  readonly releasedBytes: number;
}

function gigabytes(bytes: number): string {
  return `${(bytes / 1e9).toFixed(2)} GB`;
}

function report(hasPassed: boolean, line: string): void {
  console.log(`${hasPassed ? "passed" : "FAILED"}  ${line}`);
  if (!hasPassed) process.exitCode = 1;
}

function checkHost(name: string, command: string, description: string): void {
  const printed = execFileSync(command, [join(import.meta.dirname, "child.js"), description], {
    encoding: "utf8",
  });
  const { milliseconds, lateness, error, peakBytes, releasedBytes }: Outcome = JSON.parse(printed);
  report(
    error !== null &&
      error <= MOST_ERROR &&
      peakBytes < MOST_PEAK_BYTES &&
      lateness <= MOST_LATENESS,
    `${name}: created in ${(milliseconds / 1000).toFixed(1)} s, timer ${lateness.toFixed(0)} ms late at most, ` +
      `peak ${gigabytes(peakBytes)}, ${gigabytes(releasedBytes)} after release, largest error ${error?.toExponential(1)}`,
  );
}

const folder = mkdtempSync(join(tmpdir(), "sardonyx-large-"));
try {
  const model = writeLargeModel(folder, MODEL_BYTES);
  console.log(`The model has ${gigabytes(model.bytes)} of weights.`);
  const description = join(folder, "model.json");
  writeFileSync(description, JSON.stringify(model));
  checkHost("Bun", process.execPath, description);
  checkHost("Node", "node", description);
  const refusal = await InferenceSession.create(model.path, { backends: ["wasm"] }).catch(
    (error) => error,
  );
  report(refusal.code === "OUT_OF_MEMORY", `wasm refuses it: ${refusal.message}`);
} finally {
  rmSync(folder, { recursive: true });
}
