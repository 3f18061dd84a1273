import { messageOf } from "@sardonyx/core/plugin";
import { extractBuild, fromBase64 } from "./embedding.ts";
import * as embedded from "./generated/binaries.ts";

/** Which of the two builds of the kernels: for plain WebAssembly SIMD, or for relaxed SIMD. */
export type SimdKind = "plain" | "relaxed";

/**
 * Relaxed SIMD pays only where its multiply-add is one instruction, which the rounding gives away.
 */
async function hasFusedMultiplyAdd(): Promise<boolean> {
  const bytes = fromBase64(embedded.probe);
  if (!WebAssembly.validate(bytes)) return false;
  const memory = new WebAssembly.Memory({ initial: 2, maximum: 2 });
  const { instance } = await WebAssembly.instantiate(bytes, { env: { memory } });
  const multiplyAdd = instance.exports.multiply_add as (a: number, b: number, c: number) => number;
  // 4097 squared is 16785409, which float32 rounds to 16785408.
  return multiplyAdd(4097, 4097, -16785408) === 1;
}

// The module's one import, "env" "memory", and the flag that says that its limits have a maximum.
const MEMORY_IMPORT = "\x03env\x06memory\x02\x01";
const SHARED_FLAG = 2;

/**
 * Whether a memory is shared is part of its type, and is all that a build for threads would differ
 * in.
 */
function importSharedMemory(bytes: Uint8Array): void {
  const head = String.fromCharCode(...bytes.subarray(0, 1024));
  bytes[head.indexOf(MEMORY_IMPORT) + MEMORY_IMPORT.length - 1] |= SHARED_FLAG;
}

export interface Kernels {
  readonly module: WebAssembly.Module;
  readonly kind: SimdKind;
  readonly isFused: boolean;
  /** Whether the module takes a memory that threads share. */
  readonly isShared: boolean;
}

/** Compiles the given build, or else the one that is faster on this engine. */
export async function compileKernels(
  kind: SimdKind | undefined,
  isShared: boolean,
): Promise<Kernels> {
  if (typeof WebAssembly !== "object") throw new Error("this host has no WebAssembly");
  const isFused = kind !== "plain" && (await hasFusedMultiplyAdd());
  const chosen = kind ?? (isFused ? "relaxed" : "plain");
  const bytes = await extractBuild(embedded.builds, embedded.lengths, chosen === "plain" ? 0 : 1);
  if (isShared) importSharedMemory(bytes);
  try {
    return { module: await WebAssembly.compile(bytes), kind: chosen, isFused, isShared };
  } catch (cause) {
    throw new Error(`this engine cannot compile ${chosen} WebAssembly SIMD: ${messageOf(cause)}`, {
      cause,
    });
  }
}
