import { type Backend, InferenceSession, registerBackend, type Tensor } from "@sardonyx/core";
import { describeType, messageOf } from "@sardonyx/core/plugin";
import * as fc from "fast-check";
import { findDifference, isUnsupported } from "../compare.ts";
import { FAMILIES, type FamilyName } from "./families.ts";
import { drawProblem, type Problem } from "./problem.ts";

export interface CompareOptions {
  /** The default is 1, so that a test gives the same models every time. */
  readonly seed?: number;
  /** How many models to draw. The default is 100. */
  readonly models?: number;
  /**
   * Whether to search for the smallest model after a failure, which can take many seconds. The
   * default is true.
   */
  readonly shrinks?: boolean;
}

/** A model that the backend did not take alone. It was compared with the reference behind it. */
export interface DeclinedModel {
  /** The types of its inputs. */
  readonly types: readonly string[];
  readonly message: string;
}

/** float16 is rounded from float32 results that may differ a little, so it may differ by a step. */
const HALF_TOLERANCE = { absolute: 1e-4, relative: 2 ** -10 };

async function runAll(
  { graph, runs }: Problem,
  backends: readonly string[],
): Promise<Record<string, Tensor>[]> {
  const session = await InferenceSession.create(graph, { backends, onWarning: () => {} });
  try {
    const results: Record<string, Tensor>[] = [];
    for (const feeds of runs) results.push(await session.run(feeds));
    return results;
  } finally {
    await session.release();
  }
}

/** Throws if a backend and the reference disagree on a problem. */
async function compare(
  problem: Problem,
  names: readonly string[],
  reference: string,
  declined: DeclinedModel[],
) {
  // The reference is the slowest, and need not run the same feeds twice.
  const distinct = [...new Set(problem.runs)];
  const expected = await runAll({ ...problem, runs: distinct }, [reference]);
  for (const name of names) {
    const actual = await runAll(problem, [name]).catch((error) => {
      if (!isUnsupported(error)) throw error;
      declined.push({
        types: problem.graph.inputs.map(({ type }) => `${type}`),
        message: error.message,
      });
      return runAll(problem, [name, reference]);
    });
    for (const [run, feeds] of problem.runs.entries()) {
      for (const [output, tensor] of Object.entries(expected[distinct.indexOf(feeds)])) {
        const tolerance = tensor.type === "float16" ? HALF_TOLERANCE : problem.tolerance;
        const difference = findDifference(actual[run][output], tensor, tolerance);
        if (difference) {
          throw new Error(`In run ${run} on ${name}, output ${output}: ${difference}`);
        }
      }
    }
  }
}

function describeRuns({ runs }: Problem): string {
  return runs
    .map((feeds, run) => `run ${run}: ${Object.values(feeds).map(describeType).join(", ")}`)
    .join("\n");
}

/**
 * Registers two backends, and runs random models of one family on both. It rejects with the
 * smallest model that it finds them to disagree on, and otherwise resolves to the models that
 * `backend` declined. Several backends in its place share the models, and the reference's work.
 */
export async function compareBackends(
  backend: Backend | readonly Backend[],
  reference: Backend,
  family: FamilyName,
  { seed = 1, models = 100, shrinks = true }: CompareOptions = {},
): Promise<DeclinedModel[]> {
  const tested = [backend].flat();
  const names = tested.map(({ name }) => name);
  for (const each of [reference, ...tested]) registerBackend(each);
  const declined: DeclinedModel[] = [];
  const agrees = fc.property(fc.gen(), async (generate) => {
    const problem = drawProblem(FAMILIES[family], (min, max) => generate(fc.integer, { min, max }));
    await compare(problem, names, reference.name, declined).catch((cause) => {
      throw new Error(`${messageOf(cause)}\n${problem.listing}\n${describeRuns(problem)}`, {
        cause,
      });
    });
  });
  try {
    await fc.assert(agrees, {
      seed,
      numRuns: models,
      endOnFailure: !shrinks,
      plugins: [fc.unbiased()],
    });
    return declined;
  } catch (error) {
    // fast-check's own message lists the numbers that were drawn. Its cause lists the model.
    const cause = (error as Error).cause ?? error;
    throw new Error(
      `Backend "${names.join('" or "')}" failed family "${family}" with seed ${seed}. ${messageOf(cause)}`,
      {
        cause,
      },
    );
  }
}
