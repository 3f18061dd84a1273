// The backends of one session. The best one starts at once. One that `startsOnDemand` waits until a
// node would go to it, so a session that native runs whole never compiles the wasm, and one that
// wasm runs never touches the GPU.

import { messageOf, quote, SardonyxError } from "../errors.ts";
import type { Backend, Candidate, Device, StartedBackend, StartOptions } from "./contract.ts";
import { registeredBackends } from "./registry.ts";

export function pairUp(backend: Backend, device: Device): StartedBackend {
  const supports: StartedBackend["supports"] = (node) => {
    const verdict = backend.supports(node);
    return verdict === true && device.supports ? device.supports(node) : verdict;
  };
  return { backend, device, supports };
}

function unavailable(message: string, cause?: unknown): SardonyxError {
  return new SardonyxError("BACKEND_UNAVAILABLE", message, { cause });
}

function isStarted(candidate: Candidate): candidate is StartedBackend {
  return candidate.device !== undefined;
}

function priorityOf({ backend, device }: Candidate): number {
  return device?.priority ?? backend.priority;
}

interface Choice {
  readonly backends?: readonly string[];
  readonly optionalBackends?: readonly string[];
}

/** The named backends, or else all. */
function chooseBackends({ backends, optionalBackends }: Choice): Backend[] {
  const known = registeredBackends();
  if (!backends) return known;
  return [...new Set(backends)].flatMap((name) => {
    const backend = known.find((other) => other.name === name);
    if (backend || optionalBackends?.includes(name)) return backend ?? [];
    const names = known.map((other) => quote(other.name)).join(", ") || "none";
    throw unavailable(
      `Backend ${quote(name)} is not registered. Pass it to registerBackend, or choose from: ${names}.`,
    );
  });
}

export class Lineup {
  /** Those that were not required and could not start, each with its reason. */
  readonly failed: { readonly backend: Backend; readonly reason: string }[] = [];
  readonly #choice: Choice;
  readonly #options: StartOptions;
  #candidates: Candidate[];

  private constructor(choice: Choice, options: StartOptions) {
    this.#choice = choice;
    this.#options = options;
    this.#candidates = chooseBackends(choice).map((backend) => ({
      backend,
      supports: (node) => backend.supports(node),
    }));
  }

  static async start(choice: Choice, options: StartOptions): Promise<Lineup> {
    const lineup = new Lineup(choice, options);
    for (const candidate of lineup.ranked) {
      const { ranked } = lineup;
      const hasBetter = ranked.slice(0, ranked.indexOf(candidate)).some(isStarted);
      const { backend } = candidate;
      if (!hasBetter || !backend.startsOnDemand || lineup.#isRequired(backend)) {
        await lineup.#start(candidate);
      }
    }
    if (lineup.started.length > 0) return lineup;
    const reasons = lineup.failed
      .map(({ backend, reason }) => `\n  ${backend.name}: ${reason}`)
      .join("");
    throw unavailable(
      `No backend is available. Call registerBackend first, or import from "sardonyx".${reasons}`,
    );
  }

  /** Best first, with those that wait. */
  get ranked(): readonly Candidate[] {
    if (this.#choice.backends) return this.#candidates;
    return this.#candidates.toSorted((a, b) => priorityOf(b) - priorityOf(a));
  }

  get started(): StartedBackend[] {
    return this.ranked.filter(isStarted);
  }

  /**
   * Starts those that wait and are wanted. Returns whether there were any, since they may answer
   * otherwise now.
   */
  async startWaiting(isWanted: (backend: Backend) => boolean): Promise<boolean> {
    const wanted = this.ranked.filter(({ backend, device }) => !device && isWanted(backend));
    for (const candidate of wanted) await this.#start(candidate);
    return wanted.length > 0;
  }

  /** Undefined if no device has anything to wait for. */
  settle(): Promise<unknown> | undefined {
    let settling: Promise<unknown> | undefined;
    for (const { device } of this.#candidates) {
      if (device?.settle) settling = Promise.all([settling, device.settle()]);
    }
    return settling;
  }

  async release(): Promise<void> {
    await Promise.all(this.started.map(({ device }) => device.release()));
  }

  #isRequired({ name }: Backend): boolean {
    return !!this.#choice.backends && !this.#choice.optionalBackends?.includes(name);
  }

  async #start(candidate: Candidate): Promise<void> {
    const { backend } = candidate;
    const position = this.#candidates.indexOf(candidate);
    try {
      this.#candidates = this.#candidates.with(
        position,
        pairUp(backend, await backend.start(this.#options)),
      );
    } catch (error) {
      this.#candidates = this.#candidates.toSpliced(position, 1);
      this.failed.push({ backend, reason: `it cannot start: ${messageOf(error)}` });
      if (!this.#isRequired(backend)) return;
      await this.release();
      throw unavailable(`Backend ${quote(backend.name)} cannot start: ${messageOf(error)}`, error);
    }
  }
}
