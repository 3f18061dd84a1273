import { SardonyxError } from "../errors.ts";

export interface SessionOptions {
  /** Names, best first. Each node goes to the first that supports it, and no other is used. Left out: all that start. */
  readonly backends?: readonly string[];
  /** How many threads may compute. Left out: each backend decides. */
  readonly threads?: number;
  /** Cancels the creation. */
  readonly signal?: AbortSignal;
}

export interface RunOptions {
  /** Which of the model's outputs to return. Left out: all. */
  readonly outputs?: readonly string[];
  readonly signal?: AbortSignal;
}

export function isListOfNames(names: unknown): names is readonly string[] {
  return Array.isArray(names) && names.length > 0 && names.every((name) => typeof name === "string");
}

export function checkSessionOptions({ backends, threads }: SessionOptions): void {
  if (backends !== undefined && !isListOfNames(backends)) {
    throw new SardonyxError("INVALID_ARGUMENT", 'Option "backends" must be a list of names, such as ["wasm", "cpu"].');
  }
  if (threads !== undefined && !(Number.isInteger(threads) && threads >= 1)) {
    throw new SardonyxError("INVALID_ARGUMENT", `Option "threads" must be a whole number from 1 up, not ${threads}.`);
  }
}
