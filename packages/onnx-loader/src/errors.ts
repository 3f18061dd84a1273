import { SardonyxError } from "@sardonyx/core";
import { messageOf, printable } from "@sardonyx/core/plugin";

export function invalid(message: string, cause?: unknown): SardonyxError {
  return new SardonyxError("INVALID_MODEL", message, cause === undefined ? undefined : { cause });
}

export function unsupported(message: string): SardonyxError {
  return new SardonyxError("UNSUPPORTED_MODEL", message);
}

export function badArgument(message: string): SardonyxError {
  return new SardonyxError("INVALID_ARGUMENT", message);
}

export function loadFailed(message: string, cause?: unknown): SardonyxError {
  return new SardonyxError("LOAD_FAILED", message, cause === undefined ? undefined : { cause });
}

export function asLoadError(error: unknown): SardonyxError {
  if (error instanceof SardonyxError) return error;
  return loadFailed(`The model could not be loaded: ${printable(messageOf(error))}`, error);
}
