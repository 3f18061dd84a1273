export { default as precompiled } from "@sardonyx/backend-wasm/plain.wasm";
