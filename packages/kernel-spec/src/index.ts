export { runSpec, type SpecOptions, type SpecResult } from "./run-spec.ts";
