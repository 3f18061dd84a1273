import { type InferenceSession, SardonyxError } from "@sardonyx/core";
import { quote } from "@sardonyx/core/plugin";

export interface Batching {
  /** The most rows, along the first axis, that requests are joined into. Left out: 8. */
  readonly maxSize?: number;
  /**
   * How many milliseconds a request may wait for others. Left out: 0, which joins those that wait
   * anyway.
   */
  readonly delay?: number;
}

export interface ServedModel {
  readonly name: string;
  /** Left out: "1". A request that names no version gets the highest. */
  readonly version?: string;
  /** It stays the caller's to release. */
  readonly session: InferenceSession;
  /**
   * Joins requests into one run. It is for models that treat each row of the first axis on its own.
   */
  readonly batching?: Batching;
}

export interface ServerOptions {
  /** The bearer token that every route asks for, but for /v2/health/live and /v2/health/ready. */
  readonly token?: string;
  /**
   * The most requests that one version of a model holds: arriving, waiting, running or being sent.
   * Left out: 256.
   */
  readonly maxQueue?: number;
  /** The most bytes of a request's body, as sent and once decompressed. Left out: 64 MiB. */
  readonly maxBodyBytes?: number;
  /** How many milliseconds a body may take to arrive. Left out: a minute. */
  readonly uploadTimeout?: number;
  /** How many milliseconds one run may take. Left out: five minutes. */
  readonly runTimeout?: number;
  /** How many milliseconds a client may stop reading its answer for. Left out: 30 seconds. */
  readonly sendTimeout?: number;
  /**
   * Is told of what an operator should know, such as the cause of a status 500. Left out:
   * `console.error`.
   */
  readonly log?: (message: string) => void;
}

export type Settings = ReturnType<typeof settle>;

/** Timers take 32 bits. */
const LONGEST_WAIT = 2 ** 31 - 1;

export function invalid(message: string): SardonyxError {
  return new SardonyxError("INVALID_ARGUMENT", message);
}

function count(option: string, value: number): number {
  if (Number.isSafeInteger(value) && value >= 1) return value;
  throw invalid(`Option "${option}" must be a whole number from 1 up, not ${value}.`);
}

function milliseconds(option: string, value: number): number {
  if (typeof value === "number" && value >= 0) return Math.min(value, LONGEST_WAIT);
  throw invalid(`Option "${option}" must be a number of milliseconds from 0 up, not ${value}.`);
}

/** Checks the options, and fills in those that are left out. */
export function settle(options: ServerOptions) {
  const { token, maxQueue = 256, maxBodyBytes = 2 ** 26, log = console.error } = options;
  const { uploadTimeout = 60_000, runTimeout = 300_000, sendTimeout = 30_000 } = options;
  // An empty one, as from a variable that was never filled, must not leave the server open.
  if (token !== undefined && !(typeof token === "string" && /^[!-~]+$/.test(token))) {
    throw invalid("The token must be one or more ASCII characters, with no spaces.");
  }
  return {
    token,
    maxQueue: count("maxQueue", maxQueue),
    maxBodyBytes: count("maxBodyBytes", maxBodyBytes),
    uploadTimeout: milliseconds("uploadTimeout", uploadTimeout),
    runTimeout: milliseconds("runTimeout", runTimeout),
    sendTimeout: milliseconds("sendTimeout", sendTimeout),
    log,
  };
}

export function settleBatching({ maxSize = 8, delay = 0 }: Batching): Required<Batching> {
  return { maxSize: count("maxSize", maxSize), delay: milliseconds("delay", delay) };
}

export function checkModels(models: readonly ServedModel[]): void {
  if (!Array.isArray(models) || models.length === 0) {
    throw invalid(
      'createServer takes a list of one or more models, such as [{ name: "digits", session }].',
    );
  }
  for (const { name, version = "1", session } of models) {
    if (typeof name !== "string" || name === "") throw invalid("Each model needs a name.");
    if (typeof version !== "string" || version === "") {
      throw invalid(`The version of model ${quote(name)} must be a string, such as "1".`);
    }
    if (typeof session?.run !== "function") {
      throw invalid(
        `Model ${quote(name)} needs a session: what \`await InferenceSession.create(...)\` returns.`,
      );
    }
  }
}
