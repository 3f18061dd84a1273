import { InferenceSession, loadModel, type Model, type SessionOptions } from "../index.ts";
import { openSession } from "../open-session.ts";
import { type Arguments, type Flags, UsageError } from "./arguments.ts";
import { withLoadOptions } from "./downloads.ts";

export const SESSION_FLAGS: Flags = {
  backends: { value: "NAMES", help: "Use only these, best first, such as wasm,cpu" },
  threads: { value: "N", help: "How many threads compute" },
  "memory-limit": {
    value: "BYTES",
    help: "The most memory that a model's tensors may take (4 GiB beside weights)",
  },
};

export function readSessionOptions(args: Arguments): SessionOptions {
  const backends = args.list("backends");
  if (backends?.includes("")) {
    throw new UsageError("--backends takes names between commas, such as wasm,cpu.");
  }
  return {
    backends,
    threads: args.wholeNumber("threads"),
    memoryLimit: args.wholeNumber("memory-limit"),
  };
}

/** Loads a path or a URL. */
export function load(source: string, args: Arguments): Promise<Model> {
  return withLoadOptions([source], args, (options) => loadModel(source, options));
}

interface Opened {
  readonly session: InferenceSession;
  /** Its large constants are not in memory. */
  readonly model: Model;
}

/** Creates a session from a path or a URL. */
export async function open(
  source: string,
  args: Arguments,
  options: SessionOptions,
): Promise<Opened> {
  let model: Model | undefined;
  const remember = (loaded: Model) => {
    model = loaded;
    return loaded;
  };
  const session = await withLoadOptions([source], args, (loading) =>
    openSession(InferenceSession, source, { ...options, ...loading }, remember),
  );
  return { session, model: model as Model };
}

export async function withSession<T>(
  source: string,
  args: Arguments,
  options: SessionOptions,
  use: (session: InferenceSession, model: Model) => T | Promise<T>,
): Promise<T> {
  const { session, model } = await open(source, args, options);
  try {
    return await use(session, model);
  } finally {
    await session.release();
  }
}
