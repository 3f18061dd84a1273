import type { Tensor } from "@sardonyx/core";
import { WeightCache } from "@sardonyx/core/internal";
import { denseView, type Strided, sizeOf, transposeView, walker } from "@sardonyx/core/plugin";
import { paddedRows } from "../shaders/walk.ts";
import { texelsOf, wordsOf } from "../words.ts";
import type { Storage, View } from "./view.ts";

export function constantView(tensor: Tensor): View {
  const storage = { texels: texelsOf(tensor.type, tensor.size), words: () => wordsOf(tensor) };
  return { ...denseView(tensor.dims), type: tensor.type, storage };
}

/** Copies the lanes along a view's last axis into rows that each start a texel. */
function packRows(
  words: Uint32Array,
  { dims, strides, offset }: Strided,
  elements: number,
): Uint32Array {
  const packed = new Uint32Array(elements);
  const [length, stride] = [dims[dims.length - 1], strides[dims.length - 1]];
  const nextRow = walker({ dims: dims.slice(0, -1), strides, offset });
  for (let start = 0; start < elements; start += 4 * Math.ceil(length / 4)) {
    const from = nextRow();
    for (let index = 0; index < length; index++) {
      packed[start + index] = words[from + index * stride];
    }
  }
  return packed;
}

/** A session's constants. All plans share their storages, so each is packed and uploaded once. */
export class Weights {
  readonly #forms = new WeightCache<View>();
  /** For the storage of each constant, its number of elements. */
  readonly #sizes = new WeakMap<Storage, number>();

  viewOf(tensor: Tensor): View {
    const view = this.#forms.obtain(tensor, "plain", () => constantView(tensor));
    this.#sizes.set(view.storage, tensor.size);
    return view;
  }

  /**
   * A float32 weight in padded rows. Undefined for other values, and for parts of one, which may
   * vary with shapes.
   */
  pack(view: View, order: readonly number[]): View | undefined {
    if (this.#sizes.get(view.storage) !== sizeOf(view.dims)) return undefined;
    return this.#forms.obtain(
      view.storage,
      `${view.dims} ${view.strides} ${view.offset} ${order}`,
      () => {
        const { result, elements } = paddedRows(
          view.dims,
          order,
          view.dims[order[order.length - 1]],
        );
        const words = () =>
          packRows(view.storage.words?.() as Uint32Array, transposeView(view, order), elements);
        return { ...result, type: view.type, storage: { texels: elements / 4, words } };
      },
    );
  }
}
