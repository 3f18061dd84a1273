export type GpuBackend = "webgl" | "webgpu";

export const TITLES: Record<GpuBackend, string> = { webgl: "WebGL", webgpu: "WebGPU" };

const PICTURES = { "mobilenet-v2": "MobileNetV2", "resnet-50": "ResNet-50" };

/** Titles, by the names that models/make.py knows. onnxruntime-web's WebGL runs no transformer. */
export const MODELS: Record<GpuBackend, Record<string, string>> = {
  webgl: PICTURES,
  webgpu: { ...PICTURES, "vit-tiny": "ViT-Tiny", minilm: "MiniLM", "minilm-int8": "MiniLM, 8-bit" },
};

/** What the page is told of a model's first data set. */
export interface CaseListing {
  readonly inputs: number;
  readonly outputs: number;
  readonly tolerance: { readonly rtol?: number; readonly atol?: number; readonly scale?: number };
}
