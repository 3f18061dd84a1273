export * from "./operators/built-in.ts";
