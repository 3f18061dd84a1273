import type { StartOptions } from "@sardonyx/core/plugin";
import type { Heap } from "./heap.ts";
import { HostMemory } from "./host-memory.ts";
import { Workspace } from "./workspace.ts";

/** What a session is taken to need besides what it holds, since a new one holds nothing yet. */
const EXPECTED_BYTES = 2 ** 24;

/** The sessions that live in one host's memory. There is one, unless hosts are scarce. */
export class Tenancy extends HostMemory {
  readonly reference: WeakRef<Tenancy> = new WeakRef(this);
  readonly #tenants = new Map<Heap, WeakRef<Workspace>>();

  admit(options: StartOptions): Workspace {
    const workspace = new Workspace(this, options);
    this.#tenants.set(workspace.heap, new WeakRef(workspace));
    return workspace;
  }

  /** Returns whether that was the last. */
  dismiss(heap: Heap): boolean {
    this.#tenants.delete(heap);
    const isEmpty = this.#tenants.size === 0;
    // In a host that has failed, a thread may yet write there.
    if (!isEmpty && this.host.isReusable) heap.clear();
    return isEmpty;
  }

  /**
   * How crowded it is, in bytes, once the sessions that were collected without a release are gone.
   */
  measure(): number {
    let bytes = 0;
    for (const [heap, workspace] of this.#tenants) {
      if (workspace.deref()) bytes += heap.heldBytes + EXPECTED_BYTES;
      else if (this.#tenants.delete(heap)) heap.clear();
    }
    return bytes;
  }
}
