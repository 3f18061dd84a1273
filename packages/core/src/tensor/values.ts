import { cast } from "./cast.ts";
import { type Element, type Elements, elementsOf } from "./elements.ts";
import { isNarrowFloat } from "./narrow-floats.ts";
import type { Tensor } from "./tensor.ts";

/** What a tensor's elements stand for, where `data` would hold bit patterns or packed fields. */
export function valuesOf<E extends Element = Element>(tensor: Tensor): Elements<E> {
  return elementsOf<E>(isNarrowFloat(tensor.type) ? cast(tensor, "float32") : tensor);
}

/** For example `[0, 2, 1]`. */
export function positionOf(index: number, dims: readonly number[]): string {
  const position: number[] = [];
  for (
    let axis = dims.length - 1, rest = index;
    axis >= 0;
    rest = Math.floor(rest / dims[axis--])
  ) {
    position.unshift(rest % dims[axis]);
  }
  return `[${position.join(", ")}]`;
}
