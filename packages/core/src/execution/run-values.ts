import type { RunValue } from "../graph/control-flow.ts";
import type { Value } from "../graph/typed-graph.ts";
import { type Live, Resident, release, retain } from "./resident.ts";

/** The values that are alive during one run of a graph. */
export class RunValues {
  readonly #live = new Map<Value, Live>();

  set(value: Value, given: RunValue): void {
    this.#live.set(value, retain(given));
  }

  get(value: Value): Live {
    const live = this.#live.get(value);
    if (live !== undefined || !value.constant) return live as Live;
    const constant = Resident.onHost(value.constant).retain();
    this.#live.set(value, constant);
    return constant;
  }

  /** For a value that is a tensor. */
  tensor(value: Value): Resident {
    return this.get(value) as Resident;
  }

  free(value: Value): void {
    release(this.#live.get(value));
    this.#live.delete(value);
  }

  freeAll(): void {
    for (const live of this.#live.values()) release(live);
    this.#live.clear();
  }
}
