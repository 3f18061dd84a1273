export * from "../operators/extra/flex-attention.ts";
export * from "../operators/extra/microsoft-fused.ts";
export * from "../operators/extra/microsoft-quantisation.ts";
export * from "../operators/extra/state-space.ts";
