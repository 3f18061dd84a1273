// The operators that every app has. These modules export nothing but operators.

export * from "../areas/data-built-in.ts";
export * from "../areas/language-built-in.ts";
export * from "../areas/tensors-built-in.ts";
export * from "../areas/vision-built-in.ts";
export * from "./activation.ts";
export * from "./arithmetic.ts";
export * from "./cast.ts";
export * from "./control.ts";
export * from "./convolution.ts";
export * from "./gather.ts";
export * from "./generate.ts";
export * from "./logic.ts";
export * from "./maths.ts";
export * from "./matmul.ts";
export * from "./movement.ts";
export * from "./normalisation.ts";
export * from "./pool.ts";
export * from "./recurrent.ts";
export * from "./reduce.ts";
export * from "./resize.ts";
export * from "./shape.ts";
