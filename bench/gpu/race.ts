// Times one model on both runtimes, in a page.
import { type Backend, InferenceSession, registerBackend, Tensor } from "@sardonyx/core";
import { compareValues } from "@sardonyx/core/diff";
import { allAxes, messageOf } from "@sardonyx/core/plugin";
import { decodeTensor, loadModel } from "@sardonyx/onnx-loader";
import type * as Ort from "onnxruntime-web";
import type { CaseListing } from "./models.ts";

/** A round repeats the run for at least this long, since a page's clock is coarse. */
const ROUND_MILLISECONDS = 200;

interface Runner {
  run(): Promise<Tensor[]>;
  release(): Promise<void>;
}

export type Opener = (model: Uint8Array, inputs: readonly Tensor[]) => Promise<Runner>;

export interface Result {
  readonly name: string;
  /** The milliseconds of a run in each round. Empty after a failure. */
  readonly times: number[];
  failure?: string;
}

export function sardonyxOn(backend: Backend): Opener {
  return async (model, inputs) => {
    registerBackend(backend);
    const session = await InferenceSession.create(await loadModel(model), {
      backends: [backend.name],
    });
    const feeds = Object.fromEntries(
      session.inputs.map(({ name }, index) => [name, inputs[index]]),
    );
    return {
      run: async () => Object.values(await session.run(feeds)),
      release: () => session.release(),
    };
  };
}

export function peerOn(ort: typeof Ort, provider: string, prepare?: () => void): Opener {
  return async (model, inputs) => {
    prepare?.();
    const session = await ort.InferenceSession.create(model, {
      executionProviders: [provider],
      logSeverityLevel: 3,
    });
    // It may keep a tensor's texture, so a new one makes it upload, as a new picture would.
    const feedAt = (index: number) =>
      new ort.Tensor(
        inputs[index].type as "float32",
        inputs[index].data as Float32Array,
        inputs[index].dims,
      );
    const run = async () => {
      const outputs = await session.run(
        Object.fromEntries(session.inputNames.map((name, index) => [name, feedAt(index)])),
      );
      return session.outputNames.map(
        (name) => new Tensor("float32", outputs[name].data as Float32Array, outputs[name].dims),
      );
    };
    return { run, release: () => session.release() };
  };
}

/**
 * Resolves to the milliseconds of a run, or rejects if any of the runs is wrong. The checks are not
 * timed.
 */
async function timeRound({ run }: Runner, check: (outputs: Tensor[]) => void): Promise<number> {
  let milliseconds = 0;
  let runs = 0;
  for (; milliseconds < ROUND_MILLISECONDS; runs++) {
    const start = performance.now();
    const outputs = await run();
    milliseconds += performance.now() - start;
    check(outputs);
  }
  return milliseconds / runs;
}

async function loadCase(name: string) {
  const read = async (file: string) =>
    new Uint8Array(await (await fetch(`/${name}/${file}`)).arrayBuffer());
  const listing: CaseListing = await (await fetch(`/${name}/listing.json`)).json();
  const readAll = (kind: string, count: number) =>
    Promise.all(
      allAxes(count).map(async (index) => decodeTensor(await read(`${kind}_${index}.pb`))),
    );
  const expected = await readAll("output", listing.outputs);
  const check = (outputs: Tensor[]) => {
    const mismatch = compareValues(outputs, expected, listing.tolerance);
    if (mismatch) throw new Error(mismatch.message);
  };
  return { model: await read("model.onnx"), inputs: await readAll("input", listing.inputs), check };
}

/**
 * The results are in the order of the openers. A runtime's first run, in which it compiles, is not
 * timed.
 */
export async function race(
  name: string,
  openers: Record<string, Opener>,
  rounds: number,
  report: (activity: string) => void,
): Promise<Result[]> {
  report("loading");
  const { model, inputs, check } = await loadCase(name);
  const results = Object.keys(openers).map((runtime): Result => ({ name: runtime, times: [] }));
  const runners = new Map<Result, Runner>();
  const forEachRuntime = async (work: (result: Result) => Promise<unknown>) => {
    for (const result of results.filter(({ failure }) => !failure)) {
      await work(result).catch((error) =>
        Object.assign(result, { times: [], failure: messageOf(error) }),
      );
    }
  };
  await forEachRuntime(async (result) => {
    report(`checking ${result.name}`);
    const runner = await openers[result.name](model, inputs);
    runners.set(result, runner);
    check(await runner.run());
  });
  for (let round = 1; round <= rounds; round++) {
    report(`round ${round} of ${rounds}`);
    await forEachRuntime(async (result) =>
      result.times.push(await timeRound(runners.get(result) as Runner, check)),
    );
  }
  for (const runner of runners.values()) await runner.release();
  return results;
}
