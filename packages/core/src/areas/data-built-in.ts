export * from "../operators/loop.ts";
export * from "../operators/optional.ts";
export * from "../operators/sequence.ts";
