import { join } from "node:path";
import { compareValues, type Tolerance } from "@sardonyx/core/diff";
import { messageOf, quote } from "@sardonyx/core/plugin";
import {
  type HostValue,
  InferenceSession,
  SardonyxError,
  type SessionOptions,
} from "../../index.ts";
import { invalid } from "../../invalid.ts";
import type { Command } from "../command.ts";
import { readSessionOptions } from "../model.ts";
import { findCases, readTolerance, readValues, type TestCase } from "../test-cases.ts";
import { readToleranceFlags, TOLERANCE_FLAGS } from "../tolerance.ts";

interface Outcome {
  readonly verdict: "passed" | "wrong" | "unsupported" | "failed";
  readonly reason?: string;
}

async function findDifference(session: InferenceSession, folder: string, tolerance: Tolerance) {
  const outputs = await session.run<HostValue>(await readValues(folder, "input", session.inputs));
  for (const [name, expected] of Object.entries(
    await readValues(folder, "output", session.outputs),
  )) {
    const mismatch = compareValues(outputs[name], expected, tolerance);
    if (mismatch) return `output ${quote(name)}: ${mismatch.message}`;
  }
  return undefined;
}

function blame(error: unknown, context = ""): Outcome {
  const code = error instanceof SardonyxError ? error.code : undefined;
  // No other case would fare better.
  if (code === "BACKEND_UNAVAILABLE") throw error;
  return {
    verdict: code === "UNSUPPORTED_MODEL" ? "unsupported" : "failed",
    reason: context + messageOf(error),
  };
}

/**
 * One session runs all of a case's data sets, in order: some faults show only when shapes change
 * between runs.
 */
async function checkCase(
  testCase: TestCase,
  options: SessionOptions,
  overrides: Tolerance,
): Promise<Outcome> {
  const { folder, model, dataSets } = testCase;
  if (dataSets.length === 0) throw invalid("It has no test_data_set_N folder.");
  const tolerance = { ...(await readTolerance(testCase)), ...overrides };
  const session = await InferenceSession.create(join(folder, model), options);
  try {
    for (const name of dataSets) {
      try {
        const difference = await findDifference(session, join(folder, name), tolerance);
        if (difference) return { verdict: "wrong", reason: `${name}, ${difference}` };
      } catch (error) {
        return blame(error, `${name}: `);
      }
    }
    return { verdict: "passed" };
  } finally {
    await session.release();
  }
}

function printOutcome({ folder, verdict, reason }: Outcome & { folder: string }): string[] {
  return [`${verdict} ${folder}`, ...(reason?.split("\n") ?? []).map((line) => `  ${line}`)];
}

export const check: Command = {
  name: "check",
  summary: "Compare models' outputs with the expected ones",
  operands: "FOLDER...",
  details: [
    "",
    "It runs every case in and below the folders. A case is a folder with model.onnx and",
    "test_data_set_N/{input,output}_I.pb. A float may be off by atol + rtol * |expected| + scale * max |expected|,",
    "which the case's data.json may set, and these flags override.",
  ],
  flags: {
    ...TOLERANCE_FLAGS,
    quiet: { short: "q", help: "Leave out the cases that pass" },
  },

  async execute(args) {
    const options = readSessionOptions(args);
    const overrides = readToleranceFlags(args);

    const found: TestCase[] = [];
    for (const folder of args.operands) {
      const inFolder = await findCases(folder);
      if (inFolder.length === 0) {
        throw invalid(`There is no model.onnx in or below ${quote(folder)}.`);
      }
      found.push(...inFolder);
    }
    const cases = [];
    for (const testCase of found) {
      cases.push({
        folder: testCase.folder,
        ...(await checkCase(testCase, options, overrides).catch(blame)),
      });
    }

    const counts = { passed: 0, wrong: 0, unsupported: 0, failed: 0 };
    for (const { verdict } of cases) counts[verdict]++;
    const { passed, ...others } = counts;
    const faults = Object.entries(others).flatMap(([verdict, count]) =>
      count > 0 ? `, ${count} ${verdict}` : [],
    );
    const shown = cases.filter(({ verdict }) => verdict !== "passed" || !args.has("quiet"));
    return {
      json: { total: cases.length, ...counts, cases },
      lines: [
        ...shown.flatMap(printOutcome),
        `${passed} of ${cases.length} passed${faults.join("")}`,
      ],
      failed: passed < cases.length,
    };
  },
};
