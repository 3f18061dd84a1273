import {
  type Backend,
  type Graph,
  InferenceSession,
  registerBackend,
  SardonyxError,
  type Tensor,
} from "@sardonyx/core";
import { copyOf, messageOf } from "@sardonyx/core/plugin";
import { CASES } from "./cases.ts";
import { EXACT, findDifference, isUnsupported } from "./compare.ts";
import type { SpecCase } from "./spec.ts";

export interface SpecOptions {
  /** Cases that the backend declines are run again with this one behind it, and then they must be right too. */
  readonly fallback?: Backend;
  /** Which operators to test, by name. Left out: all. */
  readonly operators?: readonly string[];
}

export interface SpecResult {
  readonly operator: string;
  readonly title: string;
  /** The types of the case's inputs and then of its outputs, each once. */
  readonly types: readonly string[];
  /** "declined" means that the backend refused the model as unsupported, which is never a wrong answer. */
  readonly status: "passed" | "declined" | "failed";
  /** Why it was declined, or how it failed. */
  readonly message?: string;
}

type Verdict = Pick<SpecResult, "status" | "message">;

/** "fed" declares only the inputs' ranks. "constant" declares the first input's sizes, and makes weights of the others. */
type Mode = "fed" | "constant";

function modelOf(testCase: SpecCase, mode: Mode): { graph: Graph; feeds: Record<string, Tensor> } {
  const { operator, attributes, inputs } = testCase;
  const names = inputs.map((tensor, index) => (tensor ? `input${index}` : ""));
  const named = inputs.flatMap((tensor, index) => (tensor ? [[names[index], copyOf(tensor)] as const] : []));
  const fed = mode === "fed" ? named : named.slice(0, 1);
  const outputs = "expected" in testCase ? testCase.expected.map((_, index) => `output${index}`) : ["output0"];
  const graph: Graph = {
    inputs: fed.map(([name, { type, dims }]) => ({ name, type, dims: mode === "fed" ? dims.map(() => "?") : dims })),
    outputs: outputs.map((name) => ({ name })),
    constants: new Map(named.slice(fed.length)),
    nodes: [{ operator: operator.name, domain: operator.domain, inputs: names, outputs, attributes }],
  };
  return { graph, feeds: Object.fromEntries(fed) };
}

function isExpectedError(error: unknown, testCase: SpecCase): boolean {
  const blamesInput = error instanceof SardonyxError && ["INVALID_MODEL", "INVALID_FEED"].includes(error.code);
  return blamesInput && "error" in testCase && testCase.error.test(error.message);
}

/** What is wrong with one run, if anything. */
async function findFault(session: InferenceSession, feeds: Record<string, Tensor>, testCase: SpecCase) {
  const before = Object.values(feeds).map(copyOf);
  let outputs: Tensor[];
  try {
    outputs = Object.values(await session.run(feeds));
  } catch (error) {
    return isExpectedError(error, testCase) ? undefined : messageOf(error);
  }
  if ("error" in testCase) return `it gave a result, not an error like ${testCase.error}`;
  for (const [index, expected] of testCase.expected.entries()) {
    const difference = findDifference(outputs[index], expected, testCase.tolerance);
    if (difference) return `output ${index}: ${difference}`;
  }
  const hasChanged = Object.values(feeds).some((feed, index) => findDifference(feed, before[index], EXACT));
  return hasChanged ? "it changed a feed" : undefined;
}

async function runInMode(testCase: SpecCase, mode: Mode, backends: readonly string[]): Promise<Verdict> {
  const { graph, feeds } = modelOf(testCase, mode);
  const failed = (fault: string): Verdict => ({ status: "failed", message: `With ${mode} inputs, ${fault}` });
  let session: InferenceSession;
  try {
    session = await InferenceSession.create(graph, { backends });
  } catch (error) {
    if (isExpectedError(error, testCase)) return { status: "passed" };
    return isUnsupported(error) ? { status: "declined", message: error.message } : failed(messageOf(error));
  }
  try {
    // The second run replays a cached plan, in memory that the first has used.
    for (const run of ["first", "second"]) {
      const fault = await findFault(session, feeds, testCase);
      if (fault) return failed(`in the ${run} run: ${fault}`);
    }
    return { status: "passed" };
  } finally {
    await session.release();
  }
}

async function runCase(testCase: SpecCase, backend: Backend, fallback: Backend | undefined): Promise<Verdict> {
  let verdict: Verdict = { status: "passed" };
  for (const mode of ["fed", "constant"] as const) {
    const alone = await runInMode(testCase, mode, [backend.name]);
    if (alone.status === "failed") return alone;
    if (alone.status === "passed") continue;
    verdict = alone;
    const helped = fallback && (await runInMode(testCase, mode, [backend.name, fallback.name]));
    if (helped?.status === "failed") return helped;
  }
  return verdict;
}

/** Registers a backend, and runs every case on it through `InferenceSession`. */
export async function runSpec(backend: Backend, { fallback, operators }: SpecOptions = {}): Promise<SpecResult[]> {
  if (fallback) registerBackend(fallback);
  registerBackend(backend);
  const results: SpecResult[] = [];
  for (const testCase of CASES) {
    const { operator, title, inputs } = testCase;
    if (operators && !operators.includes(operator.name)) continue;
    const tensors = "expected" in testCase ? [...inputs, ...testCase.expected] : inputs;
    const types = [...new Set(tensors.flatMap((tensor) => tensor?.type ?? []))];
    results.push({ operator: operator.name, title, types, ...(await runCase(testCase, backend, fallback)) });
  }
  return results;
}
