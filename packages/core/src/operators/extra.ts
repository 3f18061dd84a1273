// The operators that only backend-cpu runs. These modules export nothing but operators.

export * from "./extra/detection.ts";
export * from "./extra/flex-attention.ts";
export * from "./extra/loss.ts";
export * from "./extra/microsoft-fused.ts";
export * from "./extra/microsoft-quantisation.ts";
export * from "./extra/ml-features.ts";
export * from "./extra/ml-maps.ts";
export * from "./extra/ml-models.ts";
export * from "./extra/qlinear.ts";
export * from "./extra/random.ts";
export * from "./extra/sampling.ts";
export * from "./extra/search.ts";
export * from "./extra/signal.ts";
export * from "./extra/state-space.ts";
export * from "./extra/strings.ts";
export * from "./extra/structure.ts";
export * from "./extra/windows.ts";
