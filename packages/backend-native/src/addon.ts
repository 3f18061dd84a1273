import { messageOf } from "@sardonyx/core/plugin";
import { addonLocations } from "#addon";

export type InstructionSetName = "avx512" | "avx2" | "neon";

export interface InstructionSet {
  /** "avx512bw" is AVX-512 without VNNI. */
  readonly name: InstructionSetName | "avx512bw";
  readonly index: number;
  readonly lanes: number;
  readonly largestQuadLevel: number;
}

/**
 * What `c/addon.c` exports. A machine is a memory and its threads; garbage collection frees it, or
 * the end of its Worker.
 */
export interface Addon<Machine = unknown> {
  /** Those that this processor has, fastest first. */
  instructionSets(): InstructionSet[];
  create(instructionSet: number, threads: number): Machine;
  /** A view of all the memory, or undefined if it cannot grow so far. Earlier views stay valid. */
  grow(machine: Machine, byteLength: number): ArrayBufferLike | undefined;
  /**
   * Adds a memory for weights, which JavaScript never sees. Returns its index, or -1 if there is no
   * room.
   */
  addBank?(machine: Machine, byteLength: number): number;
  /** Gives the pages of all its banks back. */
  dropBanks?(machine: Machine): void;
  /** On the calling thread. */
  run(machine: Machine, frame: number, first: number, end: number): void;
  /** On the calling thread and the machine's helpers. */
  runShared(machine: Machine, frame: number, first: number, end: number): void;
  /**
   * With one of the host's pooled threads in place of the calling one. It resolves to whether the
   * list ran.
   */
  runInBackground(machine: Machine, frame: number, first: number, end: number): Promise<boolean>;
  /** Ends the threads and gives the pages back. No view may be touched afterwards. */
  close(machine: Machine): void;
}

export const HOST_LOADS_ADDONS = addonLocations.length > 0;

interface DenoGlobal {
  readonly permissions: { querySync(descriptor: { name: string }): { state: string } };
}

/** Deno would stop and ask, which a backend that is only a default must not cause. */
function checkPermission(): void {
  const { Deno } = globalThis as { Deno?: DenoGlobal };
  if (Deno && Deno.permissions.querySync({ name: "ffi" }).state !== "granted") {
    throw new Error("Deno loads an addon only with --allow-ffi");
  }
}

function isAbsence(error: unknown): boolean {
  return /cannot (find|require) (module|package)/i.test(messageOf(error));
}

/** Throws the reason if there is none that this host can load. */
export function loadAddon(): Addon {
  checkPermission();
  if (!HOST_LOADS_ADDONS) throw new Error("only Bun, Deno and Node load addons");
  let fault: unknown;
  for (const load of addonLocations) {
    try {
      const addon = load();
      if (addon) return addon as Addon;
    } catch (error) {
      if (!isAbsence(error)) fault ??= error;
    }
  }
  if (fault) throw new Error(`its addon does not load: ${messageOf(fault)}`, { cause: fault });
  const causes = "it was installed with no C compiler that works, or a bundler left it behind";
  throw new Error(`there is no addon for ${process.platform}-${process.arch} (${causes})`);
}
