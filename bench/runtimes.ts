// One interface over the three runtimes. This file imports none of them until it is asked to.

import { existsSync } from "node:fs";

export const RUNTIMES = ["sardonyx", "onnxruntime-web", "onnxruntime-node"] as const;
export type RuntimeName = (typeof RUNTIMES)[number];

/** A runtime that failed has no entry. */
export type ByRuntime<T> = Partial<Record<RuntimeName, T>>;

export const ARRAYS = { float32: Float32Array, int64: BigInt64Array };

export interface Value {
  readonly type: keyof typeof ARRAYS;
  readonly data: Float32Array | BigInt64Array;
  readonly dims: readonly number[];
}

export type Values = Record<string, Value>;

export interface Contender<Session = unknown> {
  readonly name: RuntimeName;
  readonly session: Session;
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  /** Makes one of the runtime's own tensors, which is what `run` takes. */
  tensor(value: Value): Value;
  run(feeds: Values): Promise<Values>;
}

async function openSardonyx(folder: string, threads: number, backend: string) {
  const { InferenceSession, Tensor } = await import("sardonyx");
  const session = await InferenceSession.create(`${folder}/model.onnx`, { backends: [backend, "cpu"], threads });
  return {
    name: "sardonyx",
    session,
    inputNames: session.inputs.map(({ name }) => name),
    outputNames: session.outputs.map(({ name }) => name),
    tensor: ({ type, data, dims }) => new Tensor(type, data, dims) as Value,
    run: (feeds) => session.run(feeds) as Promise<Values>,
  } satisfies Contender;
}

/** `backend` is Sardonyx's. */
export async function open(name: RuntimeName, folder: string, threads: number, backend = "wasm"): Promise<Contender> {
  if (name === "sardonyx") return openSardonyx(folder, threads, backend);
  const { InferenceSession, Tensor, env }: typeof import("onnxruntime-web") = await import(name);
  env.wasm.numThreads = threads;
  // onnxruntime-web does not look beside the model.
  const weights = { path: "model.onnx.data", data: `${folder}/model.onnx.data` };
  const external = name === "onnxruntime-web" && existsSync(weights.data) ? { externalData: [weights] } : {};
  const options = { intraOpNumThreads: threads, logSeverityLevel: 4, ...external } as const;
  const session = await InferenceSession.create(`${folder}/model.onnx`, options);
  return {
    name,
    session,
    inputNames: session.inputNames,
    outputNames: session.outputNames,
    tensor: ({ type, data, dims }) => new Tensor(type, data, dims) as Value,
    run: (feeds) => session.run(feeds as Parameters<typeof session.run>[0]) as Promise<Values>,
  };
}

/** Names values that are in the order of the model's inputs. */
export function feedsOf(contender: Contender, inputs: readonly Value[]): Values {
  return Object.fromEntries(inputs.map((value, index) => [contender.inputNames[index], contender.tensor(value)]));
}
