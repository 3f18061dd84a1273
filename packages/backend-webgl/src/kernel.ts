import { kernelMaker, type ShaderKernel } from "@sardonyx/core/internal";
import type { PlanBuilder } from "./plan/builder.ts";
import type { Storage } from "./plan/view.ts";
import type { Epilogue } from "./shaders/product.ts";

export type Kernel = ShaderKernel<PlanBuilder, Storage, Epilogue>;

export const kernel = kernelMaker<PlanBuilder, Storage, Epilogue>();
