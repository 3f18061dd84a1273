import { SardonyxError } from "@sardonyx/core";

export function invalid(message: string, cause?: unknown): SardonyxError {
  return new SardonyxError("INVALID_ARGUMENT", message, { cause });
}
