// Ways to use a constant's elements that leave no copy of them behind, as reading its `data` would.

import { byteLengthOf, type DataType } from "./data-types.ts";
import { deriveTensor, originOf } from "./derived.ts";
import { type Dims, sizeOf } from "./dims.ts";
import { fromBytes } from "./elements.ts";
import { rangeOf } from "./stored.ts";
import type { StoredRange } from "./stored-range.ts";
import { Tensor } from "./tensor.ts";

/** Where the elements of a constant lie, if that is not in memory. */
export function storageOf(constant: Tensor | undefined): StoredRange | undefined {
  return constant && rangeOf(originOf(constant).source);
}

/** A constant over other bytes than those of its source, if they are given. */
function twinOf(constant: Tensor, bytes?: Uint8Array): Tensor {
  const { source, layout } = originOf(constant);
  const held = bytes ? fromBytes(source.type, bytes, source.dims) : source;
  return source === constant ? held : deriveTensor(constant.type, { source: held, layout });
}

/** The tensor that `look` gets is valid only during the call. */
export function peek<T>(constant: Tensor, look: (tensor: Tensor) => T): T {
  const range = storageOf(constant);
  return range ? range.peek((bytes) => look(twinOf(constant, bytes))) : look(twinOf(constant));
}

/** A twin of a constant that is in memory for as long as it is held. */
export async function readWhole(constant: Tensor): Promise<Tensor> {
  const range = storageOf(constant);
  if (!range) return twinOf(constant);
  const { type, size } = originOf(constant).source;
  const bytes = new Uint8Array(byteLengthOf(type, size));
  await range.read(bytes, 0);
  return twinOf(constant, bytes);
}

/**
 * A constant that is computed from another each time that it is read. `compute` must return new
 * memory.
 */
export function recomputed(
  from: Tensor,
  type: DataType,
  dims: Dims,
  compute: (tensor: Tensor) => Tensor,
): Tensor {
  const make = () => peek(from, compute);
  const inMemory = {
    type,
    dims,
    size: sizeOf(dims),
    get data() {
      return make().data;
    },
  };
  return (
    storageOf(from)?.derive(type, dims, make) ?? Object.setPrototypeOf(inMemory, Tensor.prototype)
  );
}
