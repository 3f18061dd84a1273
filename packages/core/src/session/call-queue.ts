function ignore(): void {}

/** A device takes one call at a time, so all that a session does with its devices waits its turn here. */
export class CallQueue {
  #pending = 0;
  #last: Promise<unknown> = Promise.resolve();

  get isIdle(): boolean {
    return this.#pending === 0;
  }

  /** On an idle queue, `work` starts before this returns. */
  add<T>(work: () => Promise<T>): Promise<T> {
    const run = async () => {
      try {
        return await work();
      } finally {
        this.#pending--;
      }
    };
    const isIdle = this.#pending++ === 0;
    const result = isIdle ? run() : this.#last.then(run);
    this.#last = result.then(ignore, ignore);
    return result;
  }

  /** For work that does not wait, and whose failure nobody could act on. */
  whenIdle(work: () => void): void {
    if (this.isIdle) work();
    else this.add(async () => work()).catch(ignore);
  }
}
