export * from "../operators/attention.ts";
export * from "../operators/fused.ts";
export * from "../operators/grouped-attention.ts";
export * from "../operators/multi-head-attention.ts";
export * from "../operators/quantisation.ts";
export * from "../operators/rotary.ts";
export * from "../operators/tensor-scatter.ts";
