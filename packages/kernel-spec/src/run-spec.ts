import {
  type Backend,
  type Graph,
  type HostValue,
  InferenceSession,
  registerBackend,
  SardonyxError,
  Tensor,
  type ValueInfo,
} from "@sardonyx/core";
import { allAxes, copyOf, messageOf } from "@sardonyx/core/plugin";
import { CASES } from "./cases.ts";
import { EXACT, findDifference, isUnsupported } from "./compare.ts";
import { hostValueOf, type SpecCase } from "./spec.ts";

export interface SpecOptions {
  /**
   * Cases that the backend declines are run again with this one behind it, and then they must be
   * right too.
   */
  readonly fallback?: Backend;
  /** Which operators to test, by name. Left out: all. */
  readonly operators?: readonly string[];
}

export interface SpecResult {
  readonly operator: string;
  /** Empty for ai.onnx. */
  readonly domain: string;
  readonly title: string;
  /** The types of the case's inputs and then of its outputs, each once. */
  readonly types: readonly string[];
  /**
   * "declined" means that the backend refused the model as unsupported, which is never a wrong
   * answer.
   */
  readonly status: "passed" | "declined" | "failed";
  /** Why it was declined, or how it failed. */
  readonly message?: string;
}

type Verdict = Pick<SpecResult, "status" | "message">;

/**
 * "fed" declares only the inputs' ranks. "constant" declares the first input's sizes, and makes
 * weights of the other tensors.
 */
type Mode = "fed" | "constant";

function copyOfValue(value: HostValue): HostValue {
  if (value instanceof Tensor) return copyOf(value);
  return Array.isArray(value) ? value.map(copyOfValue) : value && new Map(value);
}

export function modelOf(
  testCase: SpecCase,
  mode: Mode,
): { graph: Graph; feeds: Record<string, HostValue> } {
  const { operator, attributes } = testCase;
  const names = testCase.inputs.map((given, index) => (given ? `input${index}` : ""));
  const inputs: ValueInfo[] = [];
  const constants = new Map<string, Tensor>();
  const feeds: Record<string, HostValue> = {};
  for (const [index, given] of testCase.inputs.entries()) {
    if (!given) continue;
    const name = names[index];
    if (given instanceof Tensor && mode === "constant" && inputs.length > 0) {
      constants.set(name, copyOf(given));
      continue;
    }
    const dims = given instanceof Tensor ? given.dims : undefined;
    inputs.push({ name, type: given.type, dims: mode === "fed" ? dims?.map(() => "?") : dims });
    feeds[name] = copyOfValue(hostValueOf(given));
  }
  const types = "expected" in testCase ? testCase.expected.map(({ type }) => type) : [];
  const outputs = allAxes("error" in testCase ? (testCase.outputs ?? 1) : types.length).map(
    (index) => ({
      name: `output${index}`,
      // An empty container does not show its type, so the session is left to check it.
      type: types[index]?.includes("<") ? types[index] : undefined,
    }),
  );
  const { name, domain } = operator;
  const node = {
    operator: name,
    domain,
    inputs: names,
    outputs: outputs.map((output) => output.name),
    attributes,
  };
  return { graph: { inputs, outputs, constants, nodes: [node] }, feeds };
}

function isExpectedError(error: unknown, testCase: SpecCase): boolean {
  const blamesInput =
    error instanceof SardonyxError && ["INVALID_MODEL", "INVALID_FEED"].includes(error.code);
  return blamesInput && "error" in testCase && testCase.error.test(error.message);
}

/** What is wrong with one run, if anything. */
async function findFault(
  session: InferenceSession,
  feeds: Record<string, HostValue>,
  testCase: SpecCase,
) {
  const before = Object.values(feeds).map(copyOfValue);
  let outputs: HostValue[];
  try {
    outputs = Object.values(await session.run<HostValue>(feeds));
  } catch (error) {
    return isExpectedError(error, testCase) ? undefined : messageOf(error);
  }
  if ("error" in testCase) return `it gave a result, not an error like ${testCase.error}`;
  for (const [index, expected] of testCase.expected.entries()) {
    const difference = findDifference(outputs[index], hostValueOf(expected), testCase.tolerance);
    if (difference) return `output ${index}: ${difference}`;
  }
  const hasChanged = Object.values(feeds).some((feed, index) =>
    findDifference(feed, before[index], EXACT),
  );
  return hasChanged ? "it changed a feed" : undefined;
}

async function runInMode(
  testCase: SpecCase,
  mode: Mode,
  backends: readonly string[],
): Promise<Verdict> {
  const { graph, feeds } = modelOf(testCase, mode);
  const failed = (fault: string): Verdict => ({
    status: "failed",
    message: `With ${mode} inputs, ${fault}`,
  });
  let session: InferenceSession;
  try {
    session = await InferenceSession.create(graph, { backends, onWarning: () => {} });
  } catch (error) {
    if (isExpectedError(error, testCase)) return { status: "passed" };
    return isUnsupported(error)
      ? { status: "declined", message: error.message }
      : failed(messageOf(error));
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

async function runCase(
  testCase: SpecCase,
  backend: Backend,
  fallback: Backend | undefined,
): Promise<Verdict> {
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
export async function runSpec(
  backend: Backend,
  { fallback, operators }: SpecOptions = {},
): Promise<SpecResult[]> {
  if (fallback) registerBackend(fallback);
  registerBackend(backend);
  const results: SpecResult[] = [];
  for (const testCase of CASES) {
    const { operator, title, inputs } = testCase;
    if (operators && !operators.includes(operator.name)) continue;
    const values = "expected" in testCase ? [...inputs, ...testCase.expected] : inputs;
    const types = [...new Set(values.flatMap((value) => value?.type ?? []))];
    const verdict = await runCase(testCase, backend, fallback);
    results.push({ operator: operator.name, domain: operator.domain, title, types, ...verdict });
  }
  return results;
}
