import { createWasmBackend } from "@sardonyx/backend-wasm";

/** A module whose one function is i32x4.relaxed_trunc_f32x4_s of its argument. */
const RELAXED_PROBE = Uint8Array.from([
  ...[0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
  ...[1, 6, 1, 0x60, 1, 0x7b, 1, 0x7b],
  ...[3, 2, 1, 0],
  ...[10, 9, 1, 7, 0, 0x20, 0, 0xfd, 0x81, 0x02, 0x0b],
]);

/** A backend for each binary. The engine is asked directly, so that a binary that fails to start is never skipped. */
export const BINARIES = (["plain", "relaxed"] as const).map((simd) => ({
  backend: createWasmBackend({ name: `wasm-${simd}`, simd }),
  isMissing: simd === "relaxed" && !WebAssembly.validate(RELAXED_PROBE),
}));
