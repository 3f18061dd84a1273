import { GatherElements, Pad } from "@sardonyx/core/operators";
import {
  elementsOf,
  generate,
  newElements,
  padGeometry,
  padSource,
  resolveAxis,
  resolveIndex,
  stridesOf,
  walker,
} from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { pickEntries } from "../support/pick.ts";

export const movementKernels = [
  kernel(Pad, ([x, pads, value, axes], { mode }, [dims]) => {
    const geometry = padGeometry(x.dims, mode, pads, axes);
    const [filler] = value?.size ? elementsOf(value) : newElements(x.type, 1);
    return [pickEntries(x, dims, (axis, index) => padSource(geometry[axis], mode, index), filler)];
  }),

  kernel(GatherElements, ([data, indices], attributes, [dims]) => {
    const axis = resolveAxis(attributes.axis, dims.length);
    const strides = stridesOf(data.dims);
    const nextLane = walker({ dims, strides: strides.with(axis, 0), offset: 0 });
    const values = elementsOf(data);
    const picks = elementsOf<number | bigint>(indices);
    const pick = (index: number) => values[nextLane() + resolveIndex(picks[index], data.dims[axis]) * strides[axis]];
    return [generate(data.type, dims, pick)];
  }),
];
