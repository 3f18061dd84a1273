export * from "../operators/quantisation.ts";
