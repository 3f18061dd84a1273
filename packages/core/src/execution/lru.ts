/** A cache that forgets what was used least recently. */
export class Lru<T> {
  readonly #entries = new Map<string, T>();
  readonly #capacity: number;
  readonly #onEvict: (entry: T) => void;

  constructor(capacity: number, onEvict: (entry: T) => void = () => {}) {
    this.#capacity = capacity;
    this.#onEvict = onEvict;
  }

  obtain(key: string, create: () => T): T {
    const entry = this.#entries.get(key) ?? create();
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    if (this.#entries.size > this.#capacity) {
      const [[oldestKey, oldest]] = this.#entries;
      this.#entries.delete(oldestKey);
      this.#onEvict(oldest);
    }
    return entry;
  }
}
