function ignore(): void {}

/**
 * A device takes one call at a time, so all that a session does with its devices waits its turn
 * here.
 */
export class CallQueue {
  #pending = 0;
  #last: Promise<unknown> = Promise.resolve();
  readonly #finish = (): void => {
    this.#pending--;
  };

  get isIdle(): boolean {
    return this.#pending === 0;
  }

  /** On an idle queue, `work` starts before this returns. It must reject, not throw. */
  add<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#pending++ === 0 ? work() : this.#last.then(work);
    this.#last = result.then(this.#finish, this.#finish);
    return result;
  }

  /** For work that does not wait, and whose failure nobody could act on. */
  whenIdle(work: () => void): void {
    if (this.isIdle) work();
    else this.add(async () => work()).catch(ignore);
  }
}
