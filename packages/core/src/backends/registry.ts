import { messageOf, quote, SardonyxError } from "../errors.ts";
import { addOperator } from "../operators/registry.ts";
import type { Backend, Device, StartedBackend, StartOptions } from "./contract.ts";

const backends = new Map<string, Backend>();

/** Makes a backend available to the sessions that are created from now on. It replaces any of the same name. */
export function registerBackend(backend: Backend): void {
  if (
    typeof backend?.name !== "string" ||
    typeof backend.start !== "function" ||
    typeof backend.supports !== "function"
  ) {
    throw new SardonyxError("INVALID_ARGUMENT", "registerBackend takes a backend, such as wasmBackend or cpuBackend.");
  }
  for (const operator of backend.operators ?? []) addOperator(operator);
  backends.set(backend.name, backend);
}

export function registeredBackends(): Backend[] {
  return [...backends.values()];
}

export interface Lineup {
  /** Best first. */
  readonly started: readonly StartedBackend[];
  /** The backends that were not required and could not start, each with its reason. */
  readonly failed: readonly { readonly backend: Backend; readonly reason: string }[];
}

export function pairUp(backend: Backend, device: Device): StartedBackend {
  const supports: StartedBackend["supports"] = (node) => {
    const verdict = backend.supports(node);
    return verdict === true && device.supports ? device.supports(node) : verdict;
  };
  return { backend, device, supports };
}

export async function releaseAll(started: readonly StartedBackend[]): Promise<void> {
  await Promise.all(started.map(({ device }) => device.release()));
}

function unavailable(message: string, cause?: unknown): SardonyxError {
  return new SardonyxError("BACKEND_UNAVAILABLE", message, { cause });
}

function findBackend(name: string): Backend {
  const backend = backends.get(name);
  if (backend) return backend;
  const known = [...backends.keys()].map(quote).join(", ") || "none";
  throw unavailable(`Backend ${quote(name)} is not registered. Pass it to registerBackend, or choose from: ${known}.`);
}

interface Choice {
  readonly backends?: readonly string[];
  readonly optionalBackends?: readonly string[];
}

/** Starts the named backends, or else all that can start. */
export async function startBackends(choice: Choice, options: StartOptions): Promise<Lineup> {
  const isRequired = (name: string) => choice.backends && !choice.optionalBackends?.includes(name);
  const names = choice.backends?.filter((name) => backends.has(name) || isRequired(name));
  const started: StartedBackend[] = [];
  const failed: { backend: Backend; reason: string }[] = [];
  for (const backend of names ? [...new Set(names)].map(findBackend) : registeredBackends()) {
    try {
      started.push(pairUp(backend, await backend.start(options)));
    } catch (error) {
      failed.push({ backend, reason: `it cannot start: ${messageOf(error)}` });
      if (!isRequired(backend.name)) continue;
      await releaseAll(started);
      throw unavailable(`Backend ${quote(backend.name)} cannot start: ${messageOf(error)}`, error);
    }
  }
  if (started.length === 0) {
    const reasons = failed.map(({ backend, reason }) => `\n  ${backend.name}: ${reason}`).join("");
    throw unavailable(`No backend is available. Call registerBackend first, or import from "sardonyx".${reasons}`);
  }
  const priorityOf = ({ backend, device }: StartedBackend) => device.priority ?? backend.priority;
  return { started: names ? started : started.sort((a, b) => priorityOf(b) - priorityOf(a)), failed };
}
