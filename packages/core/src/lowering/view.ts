import { broadcastView } from "../geometry/broadcast.ts";
import { narrowView, type Order, reshapeView, transposeView } from "../geometry/views.ts";
import type { DataType } from "../tensor/data-types.ts";
import type { Dims } from "../tensor/dims.ts";
import type { Strided } from "../tensor/strided.ts";

/**
 * A tensor in a plan: a strided view of a backend's storage, such as a block of memory or a
 * texture.
 */
export interface View<Storage> extends Strided {
  readonly type: DataType;
  readonly storage: Storage;
}

/** Another arrangement of the same storage. */
export function restride<S>(
  { type, storage }: Pick<View<S>, "type" | "storage">,
  layout: Strided,
): View<S> {
  return { type, storage, dims: layout.dims, strides: layout.strides, offset: layout.offset };
}

export function broadcast<S>(view: View<S>, dims: Dims): View<S> {
  return restride(view, broadcastView(view, dims));
}

export function transpose<S>(view: View<S>, order: Order): View<S> {
  return restride(view, transposeView(view, order));
}

export function narrow<S>(view: View<S>, axis: number, start: number, size: number): View<S> {
  return restride(view, narrowView(view, axis, start, size));
}

/** Undefined where the elements would have to move. */
export function tryReshape<S>(view: View<S>, dims: Dims): View<S> | undefined {
  const layout = reshapeView(view, dims);
  return layout && restride(view, layout);
}
