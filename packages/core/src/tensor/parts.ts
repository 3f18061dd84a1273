import { check } from "../errors.ts";
import { denseView, narrowView } from "../geometry/views.ts";
import { type Dims, formatDims, resolveAxis, sameDims, sizeOf, withSize } from "./dims.ts";
import { copyRun, elementsOf, fromElements, newElements } from "./elements.ts";
import { readStrided } from "./strided.ts";
import type { Tensor } from "./tensor.ts";

export function withoutAxis(dims: Dims, axis: number): Dims {
  return dims.toSpliced(resolveAxis(axis, dims.length), 1);
}

/** `axis` is one of the result's. */
export function withNewAxis(dims: Dims, axis: number, size: number): Dims {
  return dims.toSpliced(resolveAxis(axis, dims.length + 1), 0, size);
}

/** Copies `size` entries of one axis, from `start` on. */
export function narrow(tensor: Tensor, axis: number, start: number, size: number): Tensor {
  return readStrided(
    tensor,
    narrowView(denseView(tensor.dims), resolveAxis(axis, tensor.dims.length), start, size),
  );
}

/** Lays the parts side by side, from the axis `first` on. */
function interleave(parts: readonly Tensor[], first: number, dims: Dims): Tensor {
  const result = newElements(parts[0].type, sizeOf(dims));
  const rowLength = sizeOf(dims, first);
  let start = 0;
  for (const part of parts) {
    const elements = elementsOf(part);
    const length = sizeOf(part.dims, first);
    for (let from = 0, to = start; from < elements.length; to += rowLength) {
      copyRun(result, to, elements, from, length);
      from += length;
    }
    start += length;
  }
  return fromElements(parts[0].type, result, dims);
}

export function checkJoinable(first: Dims, other: Dims, fits = sameDims(first, other)): void {
  check(
    fits,
    () => `tensors of the shapes ${formatDims(first)} and ${formatDims(other)} cannot be joined`,
  );
}

/** Joins one or more tensors along an axis that they have. */
export function concatenate(parts: readonly Tensor[], signedAxis: number): Tensor {
  const first = parts[0].dims;
  const axis = resolveAxis(signedAxis, first.length);
  let total = 0;
  for (const { dims } of parts) {
    checkJoinable(first, dims, sameDims(dims, withSize(first, axis, dims[axis])));
    total += dims[axis];
  }
  return interleave(parts, axis, withSize(first, axis, total));
}

/** Joins one or more tensors along a new axis. */
export function stack(parts: readonly Tensor[], axis: number): Tensor {
  const first = parts[0].dims;
  for (const { dims } of parts) checkJoinable(first, dims);
  return interleave(
    parts,
    resolveAxis(axis, first.length + 1),
    withNewAxis(first, axis, parts.length),
  );
}
