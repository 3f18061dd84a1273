// The operands of `Attend` as stacks of matrices with the same leading axes, which is how a kernel
// walks them.

import type { Node, Value } from "../graph/typed-graph.ts";
import { Reshape } from "../operators/shape.ts";
import { type Dims, sameDims } from "../tensor/dims.ts";
import { broadcast, restride, tryReshape, type View } from "./view.ts";
import type { Bindings } from "./walk.ts";

/**
 * Keys or values as `[batch, key heads, length, size]`, if a model repeats each head by Expand and
 * Reshape.
 */
function withoutRepeats<S>(bindings: Bindings<S>, value: Value): View<S> | undefined {
  const source =
    value.producer?.operator === Reshape
      ? bindings.find(value.producer.inputs[0] as Value)
      : undefined;
  if (source?.dims.length !== 5 || source.strides[2] !== 0) return undefined;
  const [batch, heads, repeats, ...matrix] = source.dims;
  if (!sameDims(bindings.operandOf(value).dims, [batch, heads * repeats, ...matrix])) {
    return undefined;
  }
  return restride(source, {
    dims: source.dims.toSpliced(2, 1),
    strides: source.strides.toSpliced(2, 1),
    offset: source.offset,
  });
}

export class AttentionLayout<S> {
  /** With grouped heads, the last two are the key heads and the query heads of each. */
  readonly leading: Dims;
  readonly queries: number;
  readonly keys: number;
  /** They may have fewer heads than the queries. */
  readonly k: View<S>;
  readonly v: View<S>;
  /** The leading axes of the result. */
  readonly #outer: Dims;

  constructor(bindings: Bindings<S>, node: Node) {
    const [, k, v] = node.inputs as Value[];
    const { dims } = bindings.operandOf(node.outputs[0]);
    this.#outer = dims.slice(0, -2);
    this.queries = dims[dims.length - 2];
    this.keys = bindings.operandOf(v).dims.at(-2) as number;

    const [ownKeys, ownValues] = [withoutRepeats(bindings, k), withoutRepeats(bindings, v)];
    const hasAllHeads = (value: Value) =>
      dims.length === 4 && bindings.operandOf(value).dims[1] === dims[1];
    const areRepeated =
      ownKeys && ownKeys.dims[1] === ownValues?.dims[1] && hasAllHeads(k) && hasAllHeads(v);
    this.k = areRepeated ? ownKeys : bindings.viewOf(k);
    this.v = areRepeated ? (ownValues as View<S>) : bindings.viewOf(v);
    const keyHeads = this.k.dims[1];
    this.leading =
      areRepeated || node.attributes.is_grouped
        ? [dims[0], keyHeads, dims[1] / keyHeads]
        : this.#outer;
  }

  /** An operand that has a matrix for each query head, or broadcasts to that. */
  byQueryHead(view: View<S>, rows: number, columns: number): View<S> {
    return tryReshape(broadcast(view, [...this.#outer, rows, columns]), [
      ...this.leading,
      rows,
      columns,
    ]) as View<S>;
  }

  /** For keys or values. */
  byKeyHead(view: View<S>): View<S> {
    const isGrouped = this.leading !== this.#outer;
    const spread = isGrouped ? (tryReshape(view, view.dims.toSpliced(2, 0, 1)) as View<S>) : view;
    return broadcast(spread, [...this.leading, this.keys, view.dims[view.dims.length - 1]]);
  }
}
