export * from "../operators/extra/loss.ts";
export * from "../operators/extra/random.ts";
export * from "../operators/extra/search.ts";
export * from "../operators/extra/signal.ts";
export * from "../operators/extra/structure.ts";
