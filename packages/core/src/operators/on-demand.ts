// The operators that few backends have kernels for. A backend lists those that it runs, so an app
// pays only for them. It exports nothing else.

export * from "./detection.ts";
export * from "./loss.ts";
export * from "./microsoft/kernels.ts";
export * from "./microsoft/text.ts";
export * from "./ml/features.ts";
export * from "./ml/models.ts";
export * from "./random.ts";
export * from "./sampling.ts";
export * from "./search.ts";
export * from "./signal.ts";
export * from "./strings.ts";
export * from "./structure.ts";
export * from "./windows.ts";
