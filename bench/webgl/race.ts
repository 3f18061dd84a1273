// Times one model on both runtimes, in a page.
import { webglBackend } from "@sardonyx/backend-webgl";
import { InferenceSession, registerBackend, Tensor } from "@sardonyx/core";
import { compareValues } from "@sardonyx/core/diff";
import { messageOf } from "@sardonyx/core/plugin";
import { decodeTensor, loadModel } from "@sardonyx/onnx-loader";
import * as ort from "onnxruntime-web/webgl";

/** A round repeats the run for at least this long, since a page's clock is coarse. */
const ROUND_MILLISECONDS = 200;

interface Runner {
  run(): Promise<Tensor>;
  release(): Promise<void>;
}

export interface Result {
  readonly name: string;
  /** The milliseconds of a run in each round. Empty after a failure. */
  readonly times: number[];
  failure?: string;
}

async function openSardonyx(model: Uint8Array, picture: Tensor): Promise<Runner> {
  registerBackend(webglBackend);
  const session = await InferenceSession.create(await loadModel(model), { backends: ["webgl"] });
  const feeds = { [session.inputs[0].name]: picture };
  return { run: async () => Object.values(await session.run(feeds))[0], release: () => session.release() };
}

/** With `pack` it keeps four values in a texel, which it does not by default. */
async function openPeer(model: Uint8Array, { data, dims }: Tensor, pack: boolean): Promise<Runner> {
  ort.env.webgl.pack = pack;
  const session = await ort.InferenceSession.create(model, { executionProviders: ["webgl"] });
  const run = async () => {
    // It keeps a tensor's texture, so a new one makes it upload, as a new picture would.
    const feeds = { [session.inputNames[0]]: new ort.Tensor("float32", data as Float32Array, dims) };
    const [output] = Object.values(await session.run(feeds));
    return new Tensor("float32", output.data as Float32Array, output.dims);
  };
  return { run, release: () => session.release() };
}

async function timeRound({ run }: Runner): Promise<number> {
  const start = performance.now();
  let runs = 0;
  for (; performance.now() - start < ROUND_MILLISECONDS; runs++) await run();
  return (performance.now() - start) / runs;
}

/** Sardonyx's result comes first. A runtime's first run, in which it compiles, is checked and not timed. */
export async function race(name: string, rounds: number, report: (activity: string) => void): Promise<Result[]> {
  const read = async (file: string) => new Uint8Array(await (await fetch(`/${name}/${file}`)).arrayBuffer());
  report("loading");
  const model = await read("model.onnx");
  const [picture, expected] = [await read("input_0.pb"), await read("output_0.pb")].map((bytes) => decodeTensor(bytes));
  const openers = {
    Sardonyx: () => openSardonyx(model, picture),
    "onnxruntime-web": () => openPeer(model, picture, false),
    "onnxruntime-web with `pack`": () => openPeer(model, picture, true),
  };
  const runners = new Map<Result, Runner>();
  const results: Result[] = [];
  for (const [runtime, open] of Object.entries(openers)) {
    const result: Result = { name: runtime, times: [] };
    results.push(result);
    report(`checking ${runtime}`);
    try {
      const runner = await open();
      result.failure = compareValues(await runner.run(), expected, { scale: 1e-3 })?.message;
      if (result.failure) await runner.release();
      else runners.set(result, runner);
    } catch (error) {
      result.failure = messageOf(error);
    }
  }
  for (let round = 1; round <= rounds; round++) {
    report(`round ${round} of ${rounds}`);
    for (const [{ times }, runner] of runners) times.push(await timeRound(runner));
  }
  for (const runner of runners.values()) await runner.release();
  return results;
}
