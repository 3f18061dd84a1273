// Threads on wasm are workers that instantiate the same module on a shared memory, and sleep on a
// word in it. No message passes after their start.

import { SardonyxError } from "@sardonyx/core";
import { MOST_THREADS } from "@sardonyx/simd";
import { startWorker } from "./workers.ts";

export interface TeamExports {
  begin(team: number, frame: number, first: number, end: number, stamp: number): void;
  lead(team: number): boolean;
}

const TEAM_BYTES = 64;
const STACK_BYTES = 65536;

// The words that the threads signal through, after the C `Team`.
/** Rises with every list, which wakes the helpers. */
const EPOCH = 0;
/** Rises when the memory grows. A helper must learn the new size before it takes a tile. */
const STAMP = 1;
/** Set by a helper that fails in the middle of a tile. */
const BROKEN = 2;
/** One for each thread: whether it has been started and has not ended. */
const PRESENT = 3;
const SIGNAL_BYTES = 4 * (PRESENT + MOST_THREADS + 13);

/**
 * A helper that has had no work for this long ends. So a released memory is let go without any
 * timer.
 */
const IDLE_MILLISECONDS = 5000;

// Each wait for a helper's tile lasts some tens of milliseconds. A page is not told of a worker
// that is killed.
const WAITS_AFTER_A_LOSS = 20;
const MOST_WAITS = 2000;

// Text and not a function, so that no bundler renames or wraps what it refers to.
const HELPER = `({ module, memory, team, thread, stackTop }) => {
  const { help, _emscripten_stack_restore: setStack } = new WebAssembly.Instance(module, { env: { memory } }).exports;
  const signals = new Int32Array(memory.buffer, team + ${TEAM_BYTES}, ${SIGNAL_BYTES / 4});
  setStack(stackTop);
  try {
    for (let known, epoch; Atomics.wait(signals, ${EPOCH}, epoch ?? -1, ${IDLE_MILLISECONDS}) !== "timed-out"; ) {
      epoch = Atomics.load(signals, ${EPOCH});
      const stamp = Atomics.load(signals, ${STAMP});
      if (stamp !== known) memory.grow(0);
      known = stamp;
      help(team, thread, stamp);
    }
  } catch {
    return void Atomics.store(signals, ${BROKEN}, 1);
  }
  Atomics.store(signals, ${PRESENT} + thread, 0);
}`;

/**
 * The calling thread and the workers that help it. They start with the first long run, and join in
 * when they can.
 */
export class Team {
  readonly #module: WebAssembly.Module;
  readonly #memory: WebAssembly.Memory;
  readonly #exports: TeamExports;
  readonly #address: number;
  readonly #threads: number;
  readonly #signals: Int32Array;
  #hasLostWorker = false;
  #isBroken = false;
  #isWaiting = false;

  /** How much memory a team needs for itself. */
  static bytesFor(threads: number): number {
    return TEAM_BYTES + SIGNAL_BYTES + (threads - 1) * STACK_BYTES;
  }

  constructor(
    module: WebAssembly.Module,
    memory: WebAssembly.Memory,
    exports: TeamExports,
    address: number,
    threads: number,
  ) {
    this.#module = module;
    this.#memory = memory;
    this.#exports = exports;
    this.#address = address;
    this.#threads = threads;
    this.#signals = new Int32Array(memory.buffer, address + TEAM_BYTES, SIGNAL_BYTES / 4);
  }

  /** After a helper has died at work, the team takes no more lists. */
  get isBroken(): boolean {
    return this.#isBroken;
  }

  /** While one session waits for a helper, another in the same memory works alone. */
  get isFree(): boolean {
    return !this.#isBroken && !this.#isWaiting;
  }

  noteGrowth(): void {
    Atomics.add(this.#signals, STAMP, 1);
  }

  execute(frame: number, first: number, end: number): Promise<void> | undefined {
    const signals = this.#signals;
    this.#exports.begin(this.#address, frame, first, end, signals[STAMP]);
    Atomics.add(signals, EPOCH, 1);
    Atomics.notify(signals, EPOCH);
    // One that failed to start stays marked as present, so it is not tried again.
    for (let thread = 1; thread < this.#threads; thread++) {
      if (Atomics.exchange(signals, PRESENT + thread, 1) === 0) this.#startHelper(thread);
    }
    return this.#exports.lead(this.#address) ? undefined : this.#awaitHelpers();
  }

  #startHelper(thread: number): void {
    const team = this.#address;
    const message = {
      module: this.#module,
      memory: this.#memory,
      team,
      thread,
      stackTop: team + Team.bytesFor(thread + 1),
    };
    startWorker(HELPER, message, () => {
      this.#hasLostWorker = true;
    });
  }

  /**
   * A helper is slow with its tile, or dead. The event loop must run for a death to be reported.
   */
  async #awaitHelpers(): Promise<void> {
    let waits = 0;
    this.#isWaiting = true;
    do {
      await new Promise((resolve) => setTimeout(resolve));
      const isOverdue = ++waits > (this.#hasLostWorker ? WAITS_AFTER_A_LOSS : MOST_WAITS);
      if (isOverdue || Atomics.load(this.#signals, BROKEN)) {
        this.#isBroken = true;
        // An empty list sends the other helpers to sleep.
        this.#exports.begin(this.#address, 0, 0, 0, 0);
        throw new SardonyxError(
          "BACKEND_FAILED",
          "A worker thread died during the run. Later runs use one thread.",
        );
      }
    } while (!this.#exports.lead(this.#address));
    this.#isWaiting = false;
  }
}
