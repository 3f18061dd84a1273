import { InferenceSession, loadModel, type Model, type SessionOptions } from "../index.ts";
import { type Arguments, type Flags, UsageError } from "./arguments.ts";
import { withLoadOptions } from "./downloads.ts";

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

/** Loads a path or a URL. */
export function load(source: string, args: Arguments): Promise<Model> {
  return withLoadOptions([source], args, (options) => loadModel(source, options));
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
