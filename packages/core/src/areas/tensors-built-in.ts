export * from "../operators/bits.ts";
export * from "../operators/einsum.ts";
export * from "../operators/rearrange.ts";
export * from "../operators/selection.ts";
