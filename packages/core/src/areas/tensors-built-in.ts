export * from "../operators/selection.ts";
