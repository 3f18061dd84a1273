export type ErrorCode =
  | "INVALID_MODEL"
  | "UNSUPPORTED_MODEL"
  | "INVALID_FEED"
  | "INVALID_ARGUMENT"
  | "LOAD_FAILED"
  | "BACKEND_UNAVAILABLE"
  | "BACKEND_FAILED"
  | "OUT_OF_MEMORY"
  | "SESSION_RELEASED"
  | "ABORTED";

/**
 * Every failure that Sardonyx reports. Programs test `code`, which is stable; `message` is for
 * people.
 */
export class SardonyxError extends Error {
  override readonly name = "SardonyxError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/**
 * Says that a node's operands or attributes are wrong. Rules and kernels do not know whose fault
 * that is, so core catches it, names the node, and blames the model (while loading) or the feeds
 * (while running).
 */
export class OperandError extends Error {}

export function check(condition: unknown, problem: string | (() => string)): asserts condition {
  if (!condition) throw new OperandError(typeof problem === "string" ? problem : problem());
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) {
    throw new SardonyxError("ABORTED", "The operation was cancelled.", { cause: signal.reason });
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Gives an error from outside, such as a backend's own, a code. A `SardonyxError` is returned as it
 * is.
 */
export function asSardonyxError(error: unknown, activity: string): SardonyxError {
  if (error instanceof SardonyxError) return error;
  return new SardonyxError("BACKEND_FAILED", `${activity} failed: ${messageOf(error)}`, {
    cause: error,
  });
}

/** Makes text from a model safe to print: control characters cannot reach a terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}

const LONGEST_QUOTED_NAME = 200;

/** A name from a model, for a message. */
export function quote(name: string): string {
  const shortened =
    name.length > LONGEST_QUOTED_NAME ? `${name.slice(0, LONGEST_QUOTED_NAME)}...` : name;
  return `"${printable(shortened)}"`;
}
