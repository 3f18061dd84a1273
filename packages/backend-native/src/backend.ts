import type { Backend } from "@sardonyx/core";
import { chooseThreads, HostPool, SIMD_OPERATORS, supportsNode } from "@sardonyx/simd";
import {
  type Addon,
  HOST_LOADS_ADDONS,
  type InstructionSet,
  type InstructionSetName,
  loadAddon,
} from "./addon.ts";
import { NativeHost } from "./host.ts";

export interface NativeOptions {
  /** What sessions call it. The default is "native". */
  readonly name?: string;
  /** Which build of the kernels runs. Left out: the fastest that the processor has. */
  readonly instructionSet?: InstructionSetName;
}

const LOSS_IF_ABSENT = "wasm takes its place, at a third of the speed or less.";

function chooseInstructionSet(
  addon: Addon,
  wanted: InstructionSetName | undefined,
): InstructionSet {
  const chosen = addon.instructionSets().find(({ name }) => name.startsWith(wanted ?? ""));
  if (!chosen) throw new Error(`this processor lacks ${wanted ?? "AVX2"}`);
  return chosen;
}

/** `load` is called when a session needs the addon. */
export function backendOver(
  load: () => Addon,
  { name = "native", instructionSet }: NativeOptions,
): Backend {
  let addon: Addon | undefined;
  const pool = new HostPool((threads) => {
    addon ??= load();
    return new NativeHost(addon, chooseInstructionSet(addon, instructionSet), threads);
  });
  return {
    name,
    priority: 300,
    operators: SIMD_OPERATORS,
    supports: (node) => supportsNode(node, name),
    startsOnDemand: true,
    // A page never has it, so there is nothing to tell.
    lossIfAbsent: HOST_LOADS_ADDONS ? LOSS_IF_ABSENT : undefined,
    start: (options) => pool.startDevice(chooseThreads(options.threads), options),
  };
}

export function createNativeBackend(options: NativeOptions = {}): Backend {
  return backendOver(loadAddon, options);
}

/** The C kernels as machine code, for Bun, Deno and Node. */
export const nativeBackend: Backend = /* @__PURE__ */ createNativeBackend();
