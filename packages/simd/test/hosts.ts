import { createWasmBackend } from "@sardonyx/backend-wasm";
import { nativeBuilds } from "../../backend-native/test/builds.ts";

/** A module whose one function is i32x4.relaxed_trunc_f32x4_s of its argument. */
const RELAXED_PROBE = Uint8Array.from([
  ...[0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
  ...[1, 6, 1, 0x60, 1, 0x7b, 1, 0x7b],
  ...[3, 2, 1, 0],
  ...[10, 9, 1, 7, 0, 0x20, 0, 0xfd, 0x81, 0x02, 0x0b],
]);

/** The engine is asked directly, so that a binary that fails to start is never skipped. */
const wasmBuilds = ["plain", "relaxed"].map((simd) => ({
  backend: createWasmBackend({ name: `wasm-${simd}`, simd }),
  missing:
    simd === "relaxed" && !WebAssembly.validate(RELAXED_PROBE) && "this engine has no relaxed SIMD",
}));

/** A backend for each build of the kernels, and why it is `missing` here, if it is. */
export const BUILDS = process.env.SARDONYX_CHECK_BUILDS
  ? nativeBuilds()
  : [...wasmBuilds, ...nativeBuilds()];
