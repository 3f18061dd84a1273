import { check } from "../errors.ts";
import { type Dims, differ, formatDims } from "../tensor/dims.ts";
import type { Strided } from "../tensor/strided.ts";

/** NumPy's broadcasting. */
export function broadcastDims(a: Dims, b: Dims): Dims {
  if (a.length < b.length) return broadcastDims(b, a);
  const added = a.length - b.length;
  return a.map((size, axis) => {
    const other = axis < added ? 1 : b[axis - added];
    if (size === 1 || other === 1) return size * other;
    check(
      !differ(size, other),
      () => `shapes ${formatDims(a)} and ${formatDims(b)} do not broadcast`,
    );
    return Number.isNaN(size) ? other : size;
  });
}

/** Checks that `dims` broadcasts to `target` without making it larger. */
export function checkBroadcastsTo(dims: Dims, target: Dims, name: string): void {
  const added = target.length - dims.length;
  const fits =
    added >= 0 && !dims.some((size, axis) => differ(size, 1) && differ(size, target[axis + added]));
  check(
    fits,
    () =>
      `${name} has shape ${formatDims(dims)}, which does not broadcast to ${formatDims(target)}`,
  );
}

export function broadcastView(view: Strided, dims: Dims): Strided {
  const added = dims.length - view.dims.length;
  const strides: number[] = [];
  for (let axis = -added; axis < view.dims.length; axis++) {
    strides.push(axis < 0 || view.dims[axis] === 1 ? 0 : view.strides[axis]);
  }
  return { dims, strides, offset: view.offset };
}
