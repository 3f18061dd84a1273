import { quote, SardonyxError } from "../errors.ts";
import type { ValueInfo } from "../graph/graph.ts";
import { isDataType } from "../tensor/data-types.ts";
import type { NodeTime } from "./reports.ts";
import type { Warning } from "./warnings.ts";

export const DEFAULT_MEMORY_LIMIT = 2 ** 32;

export interface SessionOptions {
  /**
   * Names, best first. Each node goes to the first that supports it, and no other is used. Left
   * out: all that can start.
   */
  readonly backends?: readonly string[];
  /**
   * Those of `backends` that are skipped, and no error, if they are not registered or cannot start.
   */
  readonly optionalBackends?: readonly string[];
  /** How many threads may compute. Left out: each backend decides. */
  readonly threads?: number;
  /**
   * The most bytes that the session may allocate for tensors at a time. Left out: 4 GiB beside the
   * weights.
   */
  readonly memoryLimit?: number;
  /**
   * The session's outputs, which may be any values of the model. Only what they need is kept. Left
   * out: the model's.
   */
  readonly outputs?: readonly string[];
  /** Cancels the creation. */
  readonly signal?: AbortSignal;
  /**
   * Hears of what makes the session slow, and of unknown options. Left out: each warning is printed
   * once.
   */
  readonly onWarning?: (warning: Warning) => void;
}

/** With a loader's, since one object often serves both. */
export const SESSION_OPTION_NAMES = [
  ...["backends", "optionalBackends", "threads", "memoryLimit", "outputs", "signal", "onWarning"],
  ...["externalData", "onProgress", "headers", "fetch", "cache"],
];

export interface RunOptions {
  /** Which of the session's outputs to compute. Left out: all. */
  readonly outputs?: readonly string[];
  /** The outputs that stay in their backend, and are returned as `DeviceTensor`s. */
  readonly keep?: readonly string[];
  /** Gets the time of each node, once the run has succeeded. Timing makes a run slower. */
  readonly onProfile?: (times: NodeTime[]) => void;
  readonly signal?: AbortSignal;
}

export const RUN_OPTION_NAMES = ["outputs", "keep", "onProfile", "signal"];

function invalid(message: string): SardonyxError {
  return new SardonyxError("INVALID_ARGUMENT", message);
}

function isListOfNames(names: unknown): boolean {
  return (
    Array.isArray(names) && names.length > 0 && names.every((name) => typeof name === "string")
  );
}

function checkCommonOptions(options: SessionOptions | RunOptions, example: string): void {
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
    throw invalid(`Options must be an object, such as ${example}.`);
  }
  // An AbortController in its place would never cancel anything.
  if (options.signal && typeof options.signal.aborted !== "boolean") {
    throw invalid('Option "signal" must be an AbortSignal, such as controller.signal.');
  }
}

export function checkSessionOptions(options: SessionOptions): void {
  checkCommonOptions(options, '{ backends: ["wasm"] }');
  const { backends, optionalBackends = [], threads, memoryLimit, outputs } = options;
  if (outputs !== undefined && !isListOfNames(outputs)) {
    throw invalid('Option "outputs" must be a list of one or more names.');
  }
  if (backends !== undefined && !isListOfNames(backends)) {
    throw invalid('Option "backends" must be a list of names, such as ["wasm", "cpu"].');
  }
  if (!Array.isArray(optionalBackends)) {
    throw invalid('Option "optionalBackends" must be a list of names, such as ["native"].');
  }
  if (threads !== undefined && !(Number.isInteger(threads) && threads >= 1)) {
    throw invalid(`Option "threads" must be a whole number from 1 up, not ${threads}.`);
  }
  if (memoryLimit !== undefined && !(typeof memoryLimit === "number" && memoryLimit > 0)) {
    throw invalid(`Option "memoryLimit" must be a positive number of bytes, not ${memoryLimit}.`);
  }
}

export function checkRunOptions(
  options: RunOptions,
  declared: ReadonlyMap<string, ValueInfo>,
): void {
  checkCommonOptions(options, "{ outputs: [name] }");
  const { outputs, keep = [], onProfile } = options;
  if (onProfile && typeof onProfile !== "function") {
    throw invalid('Option "onProfile" must be a function.');
  }
  if (outputs === undefined && options.keep === undefined) return;
  const known = () => `The model's outputs are ${[...declared.keys()].map(quote).join(", ")}.`;
  if (outputs !== undefined && !isListOfNames(outputs)) {
    throw invalid(`Option "outputs" must be a list of one or more names. ${known()}`);
  }
  if (!isListOfNames(keep) && !(Array.isArray(keep) && keep.length === 0)) {
    throw invalid(`Option "keep" must be a list of names. ${known()}`);
  }
  const unknown = [...(outputs ?? []), ...keep].find((name) => !declared.has(name));
  if (unknown !== undefined) throw invalid(`There is no output ${quote(unknown)}. ${known()}`);
  for (const name of keep) {
    if (outputs && !outputs.includes(name)) {
      throw invalid(`Output ${quote(name)} is in "keep", but not in "outputs".`);
    }
    const { type } = declared.get(name) as ValueInfo;
    if (!isDataType(type)) {
      throw invalid(`Output ${quote(name)} is a ${type}, and only a tensor can be kept.`);
    }
  }
}
