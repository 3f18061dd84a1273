import type { Tensor } from "@sardonyx/core";
import {
  type Dims,
  type Element,
  elementsOf,
  generate,
  sizeOf,
  stridesOf,
} from "@sardonyx/core/plugin";

/**
 * A tensor whose entry `index` of each axis is the entry `sourceOf(axis, index)` of `x`. Where that
 * is negative on any axis, the element is `filler`.
 */
export function pickEntries(
  x: Tensor,
  dims: Dims,
  sourceOf: (axis: number, index: number) => number,
  filler: Element,
): Tensor {
  if (sizeOf(dims) === 0) return generate(x.type, dims, () => filler);
  const sources = dims.map((length, axis) =>
    Float64Array.from({ length }, (_, index) => sourceOf(axis, index)),
  );
  const strides = stridesOf(x.dims);
  const values = elementsOf(x);
  return generate(x.type, dims, (index) => {
    let position = 0;
    for (let axis = dims.length - 1, rest = index; axis >= 0; axis--) {
      const source = sources[axis][rest % dims[axis]];
      if (source < 0) return filler;
      position += source * strides[axis];
      rest = Math.floor(rest / dims[axis]);
    }
    return values[position];
  });
}
