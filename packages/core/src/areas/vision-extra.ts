export * from "../operators/extra/detection.ts";
export * from "../operators/extra/ml-features.ts";
export * from "../operators/extra/ml-maps.ts";
export * from "../operators/extra/ml-models.ts";
export * from "../operators/extra/sampling.ts";
export * from "../operators/extra/windows.ts";
