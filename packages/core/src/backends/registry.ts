import { SardonyxError } from "../errors.ts";
import { addOperator } from "../operators/registry.ts";
import type { Backend } from "./contract.ts";

const backends = new Map<string, Backend>();

/**
 * Makes a backend available to the sessions that are created from now on. It replaces any of the
 * same name.
 */
export function registerBackend(backend: Backend): void {
  if (
    typeof backend?.name !== "string" ||
    typeof backend.start !== "function" ||
    typeof backend.supports !== "function"
  ) {
    throw new SardonyxError(
      "INVALID_ARGUMENT",
      "registerBackend takes a backend, such as wasmBackend or cpuBackend.",
    );
  }
  for (const operator of backend.operators ?? []) addOperator(operator);
  backends.set(backend.name, backend);
}

export function registeredBackends(): Backend[] {
  return [...backends.values()];
}
