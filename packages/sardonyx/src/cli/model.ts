import process from "node:process";
import { SingleBar } from "cli-progress";
import { InferenceSession, type LoadOptions, loadModel, type Model, type SessionOptions } from "../index.ts";
import { type Arguments, type Flags, UsageError } from "./arguments.ts";
import { formatBytes } from "./format.ts";

export const SESSION_FLAGS: Flags = {
  backends: { value: "NAMES", help: "Use only these, best first, such as wasm,cpu" },
  threads: { value: "N", help: "How many threads compute" },
  "memory-limit": { value: "BYTES", help: "The most memory that a model's tensors may take (4 GiB)" },
};

export function readSessionOptions(args: Arguments): SessionOptions {
  const backends = args.list("backends");
  if (backends?.includes("")) throw new UsageError("--backends takes names between commas, such as wasm,cpu.");
  return { backends, threads: args.wholeNumber("threads"), memoryLimit: args.wholeNumber("memory-limit") };
}

/** Loads a path or a URL. A download gets a progress bar, which the library draws only on a terminal. */
export async function load(source: string): Promise<Model> {
  if (!/^https?:\/\//i.test(source)) return loadModel(source);
  const format = "Downloading {bar} {amount}";
  const bar = new SingleBar({ format, stream: process.stderr, clearOnComplete: true, linewrap: true });
  const onProgress: LoadOptions["onProgress"] = ({ loaded, total }) => {
    bar.setTotal(total || Infinity);
    bar.update(loaded, { amount: formatBytes(loaded) + (total ? ` of ${formatBytes(total)}` : "") });
  };
  bar.start(Infinity, 0, { amount: "" });
  return loadModel(source, { onProgress }).finally(() => bar.stop());
}

export async function withSession<T>(
  model: Model,
  options: SessionOptions,
  use: (session: InferenceSession) => T | Promise<T>,
): Promise<T> {
  const session = await InferenceSession.create(model, options);
  try {
    return await use(session);
  } finally {
    await session.release();
  }
}
