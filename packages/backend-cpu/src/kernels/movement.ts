import { Pad } from "@sardonyx/core/operators";
import { elementsOf, newElements, padGeometry, padSource } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { pickEntries } from "../support/pick.ts";

export const movementKernels = [
  kernel(Pad, ([x, pads, value, axes], { mode }, [dims]) => {
    const geometry = padGeometry(x.dims, mode, pads, axes);
    const [filler] = value?.size ? elementsOf(value) : newElements(x.type, 1);
    return [pickEntries(x, dims, (axis, index) => padSource(geometry[axis], mode, index), filler)];
  }),
];
