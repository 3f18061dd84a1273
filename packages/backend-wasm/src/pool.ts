import type { Kernels } from "./binary.ts";
import { WasmHost } from "./host.ts";

const IDLE_MILLISECONDS = 5000;

interface Idle {
  readonly host: WasmHost;
  readonly timer: ReturnType<typeof setTimeout>;
}

/**
 * Only garbage collection frees a WebAssembly memory, and it is in no hurry. So a released memory, with its workers,
 * goes to the next session, and is dropped only if none comes for a while.
 */
export class HostPool {
  readonly #idle = new Set<Idle>();

  async take(kernels: Kernels, threads: number): Promise<WasmHost> {
    const idle = [...this.#idle].findLast(({ host }) => host.threads === threads);
    if (idle) {
      clearTimeout(idle.timer);
      this.#idle.delete(idle);
      return idle.host;
    }
    const host = await WasmHost.create(kernels, threads);
    host.release = () => this.#giveBack(host);
    return host;
  }

  #giveBack(host: WasmHost): void {
    if (!host.isReusable) return;
    const idle: Idle = { host, timer: setTimeout(() => this.#idle.delete(idle), IDLE_MILLISECONDS) };
    // The timer must not keep a process alive. In a page it is a number, and there is no process to keep.
    idle.timer.unref?.();
    this.#idle.add(idle);
  }
}
