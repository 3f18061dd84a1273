// A large weight that a model transposes, or stores as float16, need not exist in its new form: a
// backend can pack it straight from its source, and keep it 16 bits wide. So such a constant
// computes its `data` only if that is read.

import { denseView, isDense, reshapeView } from "../geometry/views.ts";
import { cast } from "./cast.ts";
import type { DataType } from "./data-types.ts";
import { type Dims, sizeOf } from "./dims.ts";
import { readStrided, type Strided } from "./strided.ts";
import { Tensor } from "./tensor.ts";

/** Where the elements of a constant are stored. */
export interface Origin {
  readonly source: Tensor;
  readonly layout: Strided;
}

export function originOf(tensor: Tensor): Origin {
  return (
    (tensor as { origin?: Origin }).origin ?? { source: tensor, layout: denseView(tensor.dims) }
  );
}

/** The elements of `origin` as a tensor of this type. */
export function deriveTensor(type: DataType, origin: Origin): Tensor {
  const { source, layout } = origin;
  let data: Tensor["data"] | undefined;
  const derived = {
    type,
    dims: layout.dims,
    size: sizeOf(layout.dims),
    origin,
    get data() {
      data ??= cast(isWhole(origin) ? source : readStrided(source, layout), type).data;
      return data;
    },
    reshape(dims: Dims): Tensor {
      const reshaped = reshapeView(layout, dims);
      return reshaped
        ? deriveTensor(type, { source, layout: reshaped })
        : new Tensor(type, this.data, dims);
    },
  };
  return Object.setPrototypeOf(derived, Tensor.prototype);
}

function isWhole({ source, layout }: Origin): boolean {
  return isDense(layout) && sizeOf(layout.dims) === source.size;
}
