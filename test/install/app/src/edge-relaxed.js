// The same Worker, with the other build of the kernels.
import { createWasmBackend } from "@sardonyx/backend-wasm";
import module from "@sardonyx/backend-wasm/relaxed.wasm";
import { registerBackend } from "sardonyx";

registerBackend(createWasmBackend({ module, simd: "relaxed" }));

export { default } from "./edge.js";
