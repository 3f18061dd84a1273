interface Entry<T> {
  readonly item: T;
  readonly weight: number;
}

/**
 * A cache that forgets what was used least recently, once its items weigh too much. It always keeps
 * the newest.
 */
export class Lru<T> {
  readonly #entries = new Map<string, Entry<T>>();
  readonly #capacity: number;
  readonly #weigh: (item: T) => number;
  readonly #onEvict: (item: T) => void;
  #weight = 0;
  #newestKey: string | undefined;

  constructor(
    capacity: number,
    onEvict: (item: T) => void = () => {},
    weigh: (item: T) => number = () => 1,
  ) {
    this.#capacity = capacity;
    this.#onEvict = onEvict;
    this.#weigh = weigh;
  }

  obtain(key: string, create: () => T): T {
    let entry = this.#entries.get(key);
    if (entry && key === this.#newestKey) return entry.item;
    if (!entry) {
      const item = create();
      entry = { item, weight: this.#weigh(item) };
      this.#weight += entry.weight;
    }
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    this.#newestKey = key;
    while (this.#weight > this.#capacity && this.#entries.size > 1) this.#evictOldest();
    return entry.item;
  }

  clear(): void {
    while (this.#entries.size > 0) this.#evictOldest();
  }

  #evictOldest(): void {
    const [[key, { item, weight }]] = this.#entries;
    this.#entries.delete(key);
    this.#weight -= weight;
    this.#onEvict(item);
  }
}
