// One request for a file: it adds the caller's headers, follows redirects, and tries again if the
// server is busy.

import type { LoadOptions } from "./options.ts";

const MOST_REDIRECTS = 20;
const MOST_RETRIES = 4;
const FIRST_PAUSE_SECONDS = 0.25;
/**
 * A server that wants more patience than this gets none: an error is of more use than a silent
 * wait.
 */
const LONGEST_PAUSE_SECONDS = 60;

type HeaderRecord = Readonly<Record<string, string>>;

export function isHttp({ protocol }: URL): boolean {
  return /^https?:$/.test(protocol);
}

export function isBusy({ status }: Response): boolean {
  return status === 429 || status >= 500;
}

/** Frees the connection of a response that will not be read. */
export function discard(response: Response): void {
  response.body?.cancel().catch(() => {});
}

/** Retry-After is a count of seconds, or a date. */
export function secondsAskedBy({ headers }: Response): number {
  const text = headers.get("retry-after") ?? "";
  const seconds = /^\d+$/.test(text)
    ? Number(text)
    : Math.ceil((Date.parse(text) - Date.now()) / 1000);
  return seconds > 0 ? seconds : 0;
}

/** The requests of one load. */
export class Client {
  /** The only origin that gets the caller's headers: that of the load's first URL. */
  origin: string | undefined;
  readonly #options: LoadOptions;

  constructor(options: LoadOptions) {
    this.#options = options;
  }

  /** Waits before another attempt, longer after each failure. False if there is to be none. */
  async pause(failures: number, askedSeconds = 0): Promise<boolean> {
    if (failures > MOST_RETRIES || askedSeconds > LONGEST_PAUSE_SECONDS) return false;
    // The random part keeps replicas that started together from all coming back together.
    const backoff = FIRST_PAUSE_SECONDS * 2 ** (failures - 1) * (1 + Math.random() / 2);
    const { signal } = this.#options;
    signal?.throwIfAborted();
    await new Promise<void>((resolve) => {
      const timer = setTimeout(wake, 1000 * Math.max(askedSeconds, backoff));
      signal?.addEventListener("abort", wake);
      function wake() {
        clearTimeout(timer);
        signal?.removeEventListener("abort", wake);
        resolve();
      }
    });
    signal?.throwIfAborted();
    return true;
  }

  /** Resolves to the first answer that is not "busy", or to the last. */
  async request(url: URL, own: HeaderRecord = {}): Promise<Response> {
    for (let failures = 1; ; failures++) {
      const response = await this.requestOnce(url, own);
      if (!isBusy(response)) return response;
      discard(response);
      if (!(await this.pause(failures, secondsAskedBy(response)))) return response;
    }
  }

  /** `own` has the loader's headers, which may go anywhere. */
  async requestOnce(url: URL, own: HeaderRecord, signal = this.#options.signal): Promise<Response> {
    if (!isHttp(url)) return fetch(url, { signal });
    const send = async (target: URL, given: HeaderRecord, redirect: RequestRedirect) => {
      const init = { headers: { ...given, ...own }, redirect, signal };
      const response = await (this.#options.fetch ?? fetch)(target.href, init);
      if (!response?.headers) throw new Error('option "fetch" gave no Response');
      return response;
    };

    this.origin ??= url.origin;
    const given = Object.fromEntries(new Headers(this.#options.headers));
    // Left to itself, fetch would take every header but Authorization along to another origin.
    let target = url;
    for (let hops = 0; target.origin === this.origin && this.#options.headers; hops++) {
      const response = await send(target, given, "manual");
      if (response.type === "opaqueredirect") {
        // A browser hides where it leads, so only the header that the browser itself guards may
        // follow.
        const { authorization } = given;
        return send(target, authorization ? { authorization } : {}, "follow");
      }
      const location =
        [301, 302, 303, 307, 308].includes(response.status) && response.headers.get("location");
      if (!location) return response;
      discard(response);
      target = new URL(location, target);
      if (hops === MOST_REDIRECTS || !isHttp(target)) {
        throw new Error("its redirects lead to no http(s) file");
      }
    }
    return send(target, {}, "follow");
  }
}
