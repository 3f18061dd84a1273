import type { Tensor } from "@sardonyx/core";
import { EXTRA_OPERATORS } from "@sardonyx/core/extra-operators";
import {
  type Backend,
  checkRoom,
  copyOf,
  type Device,
  describeType,
  footprintOf,
  type StartOptions,
} from "@sardonyx/core/plugin";
import { findKernel } from "./kernels.ts";
import { type Memory, planSegment } from "./plan.ts";

/**
 * A buffer is a tensor that nothing changes. The garbage collector frees it, so the device only
 * counts its bytes.
 */
function start({ memoryLimit }: StartOptions): Device<Tensor> {
  const memory: Memory = { limit: memoryLimit, inUse: 0 };
  return {
    prepare: (segment) => ({ plan: (operandOf) => planSegment(segment, operandOf, memory) }),
    upload(tensor) {
      const bytes = memory.inUse + footprintOf(tensor);
      checkRoom(
        bytes,
        memoryLimit,
        () => `A copy of ${describeType(tensor)}, with the other tensors in use,`,
      );
      const copy = copyOf(tensor);
      memory.inUse = bytes;
      return copy;
    },
    download: copyOf,
    read: copyOf,
    dispose(tensor) {
      memory.inUse -= footprintOf(tensor);
    },
    release() {},
  };
}

/** Every operator in plain TypeScript: the reference for the other backends, and their fallback. */
export const cpuBackend: Backend<Tensor> = {
  name: "cpu",
  priority: 0,
  operators: EXTRA_OPERATORS,
  supports(node) {
    const kernel = findKernel(node.operator);
    return kernel ? (kernel.declines?.(node) ?? true) : "cpu has no kernel for it";
  },
  start,
};
