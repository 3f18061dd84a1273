import type { Tensor } from "@sardonyx/core";
import { EXTRA_OPERATORS } from "@sardonyx/core/extra-operators";
import { type Backend, copyOf, type Device } from "@sardonyx/core/plugin";
import { findKernel } from "./kernels.ts";
import { planSegment } from "./plan.ts";

/** A buffer is a tensor that nothing changes. The garbage collector frees it, so the device has no state. */
const device: Device<Tensor> = {
  prepare: (segment) => ({ plan: (operandOf) => planSegment(segment, operandOf) }),
  upload: copyOf,
  download: copyOf,
  dispose() {},
  release() {},
};

/** Every operator in plain TypeScript: the reference for the other backends, and their fallback. */
export const cpuBackend: Backend<Tensor> = {
  name: "cpu",
  priority: 0,
  operators: EXTRA_OPERATORS,
  supports(node) {
    const kernel = findKernel(node.operator);
    return kernel ? (kernel.declines?.(node) ?? true) : "cpu has no kernel for it";
  },
  start: () => device,
};
