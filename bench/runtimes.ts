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
  release(): Promise<void>;
}

async function openSardonyx(model: string | Uint8Array, threads: number, backend: string) {
  const { InferenceSession, Tensor } = await import("sardonyx");
  const session = await InferenceSession.create(model, { backends: [backend, "cpu"], threads });
  return {
    name: "sardonyx",
    session,
    inputNames: session.inputs.map(({ name }) => name),
    outputNames: session.outputs.map(({ name }) => name),
    tensor: ({ type, data, dims }) => new Tensor(type, data, dims) as Value,
    run: (feeds) => session.run(feeds) as Promise<Values>,
    release: () => session.release(),
  } satisfies Contender;
}

async function openPeer(
  name: RuntimeName,
  model: string | Uint8Array,
  threads: number,
): Promise<Contender> {
  const { InferenceSession, Tensor, env }: typeof import("onnxruntime-web") = await import(name);
  env.wasm.numThreads = threads;
  // onnxruntime-web does not look beside the model.
  const data = name === "onnxruntime-web" && typeof model === "string" && `${model}.data`;
  const external =
    data && existsSync(data) ? { externalData: [{ path: "model.onnx.data", data }] } : {};
  const options = { intraOpNumThreads: threads, logSeverityLevel: 4, ...external } as const;
  const session = await InferenceSession.create(model as string, options);
  return {
    name,
    session,
    inputNames: session.inputNames,
    outputNames: session.outputNames,
    tensor: ({ type, data, dims }) => new Tensor(type, data, dims) as Value,
    run: (feeds) => session.run(feeds as Parameters<typeof session.run>[0]) as Promise<Values>,
    release: () => session.release(),
  };
}

/** `backend` is Sardonyx's. */
export function open(
  name: RuntimeName,
  folder: string,
  threads: number,
  backend = "wasm",
): Promise<Contender> {
  const path = `${folder}/model.onnx`;
  return name === "sardonyx" ? openSardonyx(path, threads, backend) : openPeer(name, path, threads);
}

/** The same for a model in memory, on one thread. */
export function openBytes(
  name: RuntimeName,
  bytes: Uint8Array,
  backend = "wasm",
): Promise<Contender> {
  return name === "sardonyx" ? openSardonyx(bytes, 1, backend) : openPeer(name, bytes, 1);
}

/** Names values that are in the order of the model's inputs. */
export function feedsOf(contender: Contender, inputs: readonly Value[]): Values {
  return Object.fromEntries(
    inputs.map((value, index) => [contender.inputNames[index], contender.tensor(value)]),
  );
}
