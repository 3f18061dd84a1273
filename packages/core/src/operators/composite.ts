// The rarer operators that need no kernel, since they expand or core runs them. Core holds them, so
// every backend has them. It exports nothing else.

export * from "./flex-attention.ts";
export * from "./microsoft/aliases.ts";
export * from "./microsoft/channels-last.ts";
export * from "./microsoft/converters.ts";
export * from "./microsoft/experts.ts";
export * from "./microsoft/fused-layers.ts";
export * from "./microsoft/gated-delta-net.ts";
export * from "./microsoft/gates.ts";
export * from "./microsoft/gpu-fusions.ts";
export * from "./microsoft/multimodal-rotary.ts";
export { QAttention } from "./microsoft/projected-attention.ts";
export * from "./microsoft/qlinear.ts";
export * from "./microsoft/quantisation.ts";
export * from "./microsoft/quantised-layers.ts";
export * from "./microsoft/state-space.ts";
export * from "./ml/maps.ts";
export * from "./state-space.ts";
