import { quote } from "../errors.ts";
import { deepCopy } from "../execution/ownership.ts";
import { Resident } from "../execution/resident.ts";
import type { RunValue } from "../graph/control-flow.ts";
import { Tensor } from "../tensor/tensor.ts";
import { DeviceTensor, keptOf } from "./device-tensor.ts";
import type { Fed } from "./feeds.ts";
import type { Keeper } from "./keeper.ts";

const unchanging = new WeakSet<object>();

/** Promises that nothing will write to a tensor's data, so that a run needs no copy of its own. */
export function promiseUnchanging({ data }: Tensor): void {
  unchanging.add(data);
}

/**
 * Only the run retains the result. A second holder would keep its buffer past its last use, and
 * make a past look worth a cache.
 */
function preserve(tensor: Tensor, isReadAtOnce: boolean): RunValue {
  if (unchanging.has(tensor.data)) return Resident.onHost(tensor, "unchanging");
  return isReadAtOnce ? tensor : Resident.onHost(deepCopy(tensor) as Tensor, "private");
}

/**
 * The feeds of one call, as they were when it was made. The caller may refill or dispose its own
 * straight after.
 */
export class HeldFeeds {
  /** Whether a tensor is being copied from another session. */
  readonly mustWait: boolean;
  readonly #values = new Map<string, RunValue>();
  readonly #borrowed = new Map<string, DeviceTensor>();
  readonly #downloads = new Map<string, Promise<Tensor>>();
  readonly #keeper: Keeper;

  /** If the run `startsAtOnce`, it reads the caller's tensors before the caller can change them. */
  constructor(feeds: ReadonlyMap<string, Fed>, keeper: Keeper, startsAtOnce: boolean) {
    this.#keeper = keeper;
    this.mustWait = false;
    for (const [name, value] of feeds) {
      if (!(value instanceof DeviceTensor)) continue;
      keptOf(value).keeper.checkAlive(
        keptOf(value),
        () => `Input ${quote(name)} is a DeviceTensor that`,
      );
      this.mustWait ||= keptOf(value).keeper !== keeper;
    }

    for (const [name, value] of feeds) {
      if (value instanceof DeviceTensor) this.#hold(name, value);
      else if (!(value instanceof Tensor)) this.#values.set(name, deepCopy(value));
      else this.#values.set(name, preserve(value, startsAtOnce && !this.mustWait));
    }
  }

  #hold(name: string, tensor: DeviceTensor): void {
    if (keptOf(tensor).keeper === this.#keeper) {
      this.#values.set(name, this.#keeper.borrow(keptOf(tensor)));
      this.#borrowed.set(name, tensor);
      return;
    }
    const download = tensor.download();
    // It is awaited only when the call's turn comes.
    download.catch(() => {});
    this.#downloads.set(name, download);
  }

  async wait(): Promise<void> {
    for (const [name, download] of this.#downloads) this.#values.set(name, await download);
  }

  get(name: string): RunValue | undefined {
    return this.#values.get(name);
  }

  release(): void {
    for (const tensor of this.#borrowed.values()) this.#keeper.noteUse(tensor);
    for (const name of this.#borrowed.keys()) (this.#values.get(name) as Resident).release();
  }
}
