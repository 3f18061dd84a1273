import { kernelMaker, type ShaderKernel } from "@sardonyx/core/internal";
import type { SegmentPlanner } from "./plan/segment-planner.ts";
import type { Storage } from "./plan/view.ts";
import type { Formula } from "./shaders/formula.ts";

export type Kernel = ShaderKernel<SegmentPlanner, Storage, Formula>;

export const kernel = kernelMaker<SegmentPlanner, Storage, Formula>();
