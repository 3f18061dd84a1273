import type { Device, StartOptions } from "@sardonyx/core/plugin";
import { createDevice } from "./device.ts";
import type { Host } from "./host.ts";
import { Tenancy } from "./memory/tenancy.ts";

const IDLE_MILLISECONDS = 5000;
/**
 * Chromium has address space for 124 WebAssembly memories in a process. This leaves some to the
 * rest of the page.
 */
const MOST_SCARCE_HOSTS = 96;

const ignore = () => {};

interface Idle {
  readonly host: Host;
  readonly timer: ReturnType<typeof setTimeout>;
}

/**
 * Only garbage collection frees a host's memory, and it is in no hurry. So a released host, with
 * its threads, goes to the next session, and is dropped only if none comes for a while. Where hosts
 * are scarce, sessions also share one.
 */
export class HostPool {
  readonly #idle = new Set<Idle>();
  /**
   * Those that another session may join. Weak, so that a session that is never released can be
   * collected.
   */
  readonly #joinable = new Set<WeakRef<Tenancy>>();
  readonly #create: (threads: number) => Host | Promise<Host>;
  /**
   * An engine collects garbage for seconds before it refuses a memory, so it is not asked again
   * until a host has gone.
   */
  #countAtRefusal = Infinity;
  #lastStart: Promise<unknown> = Promise.resolve();

  constructor(create: (threads: number) => Host | Promise<Host>) {
    this.#create = create;
  }

  startDevice(threads: number, memoryLimit: number): Promise<Device>;
  startDevice(threads: number, options: StartOptions): Promise<Device>;
  startDevice(threads: number, limits: number | StartOptions): Promise<Device> {
    const options = typeof limits === "number" ? { threads, memoryLimit: limits } : limits;
    // One at a time, so that each knows of the hosts before it.
    const starting = this.#lastStart.then(() => this.#start(threads, options));
    this.#lastStart = starting.then(ignore, ignore);
    return starting;
  }

  async #start(threads: number, options: StartOptions): Promise<Device> {
    const shared = this.#findShared(threads);
    if (shared) return this.#admit(shared, options);
    try {
      const tenancy = new Tenancy(this.#takeIdle(threads) ?? (await this.#create(threads)));
      if (tenancy.host.isScarce) this.#joinable.add(tenancy.reference);
      return this.#admit(tenancy, options);
    } catch (error) {
      const any = this.#findEmptiest();
      if (!any) throw error;
      this.#countAtRefusal = this.#joinable.size;
      return this.#admit(any, options);
    }
  }

  /** Undefined if there is room for another host. */
  #findShared(threads: number): Tenancy | undefined {
    for (const reference of this.#joinable) {
      if (!reference.deref()?.host.isReusable) this.#joinable.delete(reference);
    }
    if (this.#joinable.size >= this.#countAtRefusal) return this.#findEmptiest();
    this.#countAtRefusal = Infinity;
    return this.#joinable.size >= MOST_SCARCE_HOSTS ? this.#findEmptiest(threads) : undefined;
  }

  #findEmptiest(threads?: number): Tenancy | undefined {
    let emptiest: Tenancy | undefined;
    let least = Infinity;
    for (const reference of this.#joinable) {
      const tenancy = reference.deref();
      if (!tenancy || (threads && tenancy.host.threads !== threads)) continue;
      const bytes = tenancy.measure();
      if (bytes < least) [emptiest, least] = [tenancy, bytes];
    }
    return emptiest;
  }

  #admit(tenancy: Tenancy, options: StartOptions): Device {
    const workspace = tenancy.admit(options);
    return createDevice(workspace, () => {
      if (!tenancy.dismiss(workspace.heap)) return;
      this.#joinable.delete(tenancy.reference);
      this.#giveBack(tenancy.host);
    });
  }

  #takeIdle(threads: number): Host | undefined {
    const idle = [...this.#idle].findLast(({ host }) => host.threads === threads);
    if (!idle) return undefined;
    clearTimeout(idle.timer);
    this.#idle.delete(idle);
    return idle.host;
  }

  #giveBack(host: Host): void {
    host.dropBanks?.();
    if (!host.isReusable) return;
    const drop = () => {
      this.#idle.delete(idle);
      host.close?.();
    };
    const idle: Idle = { host, timer: setTimeout(drop, IDLE_MILLISECONDS) };
    // The timer must not keep a process alive. In a page it is a number, and there is no process to
    // keep.
    idle.timer.unref?.();
    this.#idle.add(idle);
  }
}
