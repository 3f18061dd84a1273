export { createWasmBackend, type WasmOptions, wasmBackend } from "./backend.ts";
