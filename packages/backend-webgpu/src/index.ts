export { createWebgpuBackend, type WebgpuOptions, webgpuBackend } from "./backend.ts";
