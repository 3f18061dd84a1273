import type { DataType } from "@sardonyx/core";
import {
  allAxes,
  broadcastView,
  DATA_TYPES,
  type Dims,
  narrowView,
  type Strided,
  sizeOf,
  transposeView,
} from "@sardonyx/core/plugin";

/** The entries of a frame's address table. The plan's inputs follow, and then its outputs. */
export const SLOTS = { absolute: 0, arena: 1, tables: 2, firstInput: 3 } as const;

/** A piece of memory. One in the arena gets its `base` when the plan is finished, from the commands that use it. */
export interface Block {
  slot: number;
  base: number;
  readonly bytes: number;
  first: number;
  last: number;
}

export function newBlock(slot: number, base: number, bytes: number): Block {
  return { slot, base, bytes, first: -1, last: -1 };
}

/**
 * A tensor in a plan. Transposing, slicing, broadcasting and most reshaping only make another view of the same block,
 * and a kernel that needs some layout asks for a copy if it does not have it. "Channels last" is just such a layout.
 */
export interface View extends Strided {
  readonly type: DataType;
  readonly block: Block;
}

/** Axes from the outermost in memory to the innermost. */
export type Order = readonly number[];

export function widthOf(type: DataType): number {
  return DATA_TYPES[type].bits / 8;
}

/** Another arrangement of the same memory. */
export function restride({ type, block }: Pick<View, "type" | "block">, { dims, strides, offset }: Strided): View {
  return { type, block, dims, strides, offset };
}

export function broadcast(view: View, dims: Dims): View {
  return restride(view, broadcastView(view, dims));
}

export function transpose(view: View, order: Order): View {
  return restride(view, transposeView(view, order));
}

export function narrow(view: View, axis: number, start: number, size: number): View {
  return restride(view, narrowView(view, axis, start, size));
}

export function denseIn(dims: Dims, order: Order): Strided {
  const strides = new Array<number>(dims.length);
  for (let position = order.length - 1, stride = 1; position >= 0; stride *= dims[order[position--]]) {
    strides[order[position]] = stride;
  }
  return { dims, strides, offset: 0 };
}

export function isDenseIn({ dims, strides }: Strided, order: Order): boolean {
  for (let position = order.length - 1, stride = 1; position >= 0; stride *= dims[order[position--]]) {
    if (dims[order[position]] !== 1 && strides[order[position]] !== stride) return sizeOf(dims) === 0;
  }
  return true;
}

export function isBroadcast({ dims, strides }: Strided): boolean {
  return dims.some((size, axis) => size > 1 && strides[axis] === 0);
}

/** The order in which a view lies in memory. Axes of size 1 keep their place, and a broadcast counts as row-major. */
export function orderOf(view: Strided): Order {
  const axes = allAxes(view.dims.length);
  if (isBroadcast(view) || isDenseIn(view, axes)) return axes;
  const sorted = axes.filter((axis) => view.dims[axis] !== 1);
  sorted.sort((a, b) => Math.abs(view.strides[b]) - Math.abs(view.strides[a]));
  let next = 0;
  return axes.map((axis) => (view.dims[axis] === 1 ? axis : sorted[next++]));
}

export function channelsLast(rank: number): Order {
  return [0, ...allAxes(rank).slice(2), 1];
}

/** The same elements under other dims, if strides can express that. */
export function tryReshape(view: View, dims: Dims): View | undefined {
  if (sizeOf(dims) === 0) return restride(view, denseIn(dims, allAxes(dims.length)));
  const strides = new Array<number>(dims.length);
  // From the innermost axis out: `run` elements, `stride` apart, are still to be handed to the new axes.
  let source = view.dims.length - 1;
  let run = 1;
  let stride = 1;
  for (let axis = dims.length - 1; axis >= 0; axis--) {
    for (; run % dims[axis] !== 0; source--) {
      if (view.dims[source] === 1) continue;
      if (run === 1) stride = view.strides[source];
      else if (view.strides[source] !== stride * run) return undefined;
      run *= view.dims[source];
    }
    strides[axis] = stride;
    stride *= dims[axis];
    run /= dims[axis];
  }
  return restride(view, { dims, strides, offset: view.offset });
}

export function hasConsecutiveRows({ dims, strides }: Strided): boolean {
  return dims.at(-1) === 1 || strides.at(-1) === 1;
}
