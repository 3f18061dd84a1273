export const BACKEND_LABELS = {
  wasm: "WebAssembly",
  webgpu: "WebGPU",
  webgl: "WebGL",
  cpu: "JavaScript",
} as const;

export type BackendName = keyof typeof BACKEND_LABELS;

export const BACKEND_NAMES = Object.keys(BACKEND_LABELS) as BackendName[];
