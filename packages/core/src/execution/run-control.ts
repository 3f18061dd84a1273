import type { PlanRunOptions } from "../backends/contract.ts";
import { throwIfAborted } from "../errors.ts";
import type { Node } from "../graph/typed-graph.ts";

export type OnTime = (backend: string, nodes: readonly Node[], milliseconds: number) => void;

const LONGEST_BLOCK_MILLISECONDS = 8;

/**
 * Lets timers and I/O run. A zero timeout would cost a millisecond or more, and a second in a
 * hidden tab.
 */
export function nextTask(): Promise<void> {
  return new Promise((resolve) => {
    const { setImmediate } = globalThis as { setImmediate?: (callback: () => void) => void };
    if (setImmediate) return void setImmediate(resolve);
    if (typeof MessageChannel !== "function") return void setTimeout(resolve);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

/** What one call of `run` shares with every graph and body that it runs. */
export class RunControl {
  readonly memoryLimit: number;
  readonly #signal: AbortSignal | undefined;
  readonly #onTime: OnTime | undefined;
  #deadline = performance.now() + LONGEST_BLOCK_MILLISECONDS;

  constructor(memoryLimit: number, signal?: AbortSignal, onTime?: OnTime) {
    this.memoryLimit = memoryLimit;
    this.#signal = signal;
    this.#onTime = onTime;
  }

  get isProfiling(): boolean {
    return this.#onTime !== undefined;
  }

  readonly pause = (): Promise<void> | undefined => {
    throwIfAborted(this.#signal);
    if (performance.now() < this.#deadline) return undefined;
    return nextTask().then(() => {
      this.#deadline = performance.now() + LONGEST_BLOCK_MILLISECONDS;
      throwIfAborted(this.#signal);
    });
  };

  optionsFor(backend: string): PlanRunOptions {
    const onTime = this.#onTime;
    return {
      pause: this.pause,
      onTime: onTime && ((nodes, milliseconds) => onTime(backend, nodes, milliseconds)),
    };
  }
}
