import type { Device, StartOptions } from "@sardonyx/core/plugin";
import { createDevice } from "./device.ts";
import type { Host } from "./host.ts";

const IDLE_MILLISECONDS = 5000;

interface Idle {
  readonly host: Host;
  readonly timer: ReturnType<typeof setTimeout>;
}

/**
 * Only garbage collection frees a host's memory, and it is in no hurry. So a released host, with its threads, goes to
 * the next session, and is dropped only if none comes for a while.
 */
export class HostPool {
  readonly #idle = new Set<Idle>();
  readonly #create: (threads: number) => Host | Promise<Host>;

  constructor(create: (threads: number) => Host | Promise<Host>) {
    this.#create = create;
  }

  startDevice(threads: number, memoryLimit: number): Promise<Device>;
  startDevice(threads: number, options: StartOptions): Promise<Device>;
  async startDevice(threads: number, limits: number | StartOptions): Promise<Device> {
    const options = typeof limits === "number" ? { threads, memoryLimit: limits } : limits;
    const host = this.#takeIdle(threads) ?? (await this.#create(threads));
    return createDevice(host, options, () => this.#giveBack(host));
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
    // The timer must not keep a process alive. In a page it is a number, and there is no process to keep.
    idle.timer.unref?.();
    this.#idle.add(idle);
  }
}
