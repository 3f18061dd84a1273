import type { Tensor } from "@sardonyx/core";
import { LinearAttention } from "@sardonyx/core/extra-operators";
import { sizeOf } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { type Floats, floatsOf, fromSums, newFloatTensor, newSums } from "../support/floats.ts";
import { addProduct } from "../support/product.ts";

/** One head's `[rows, columns]` memory, which maps keys to values. */
class State {
  readonly #data: Float64Array;
  readonly #rows: number;
  readonly #sums: Float64Array;

  constructor(data: Float64Array, rows: number, columns: number) {
    this.#data = data;
    this.#rows = rows;
    this.#sums = newSums(columns);
  }

  /** The logarithms are one for all rows, or one for each. */
  decay(logarithms: Floats): void {
    const columns = this.#sums.length;
    for (let row = 0; row < this.#rows; row++) {
      const factor = Math.exp(logarithms[row % logarithms.length]);
      for (let at = row * columns; at < (row + 1) * columns; at++) this.#data[at] *= factor;
    }
  }

  /** The value that it holds for a key. It reuses one array. */
  read(key: Floats): Float64Array {
    const columns = this.#sums.length;
    const matrix = { data: this.#data, offset: 0, rowStride: columns };
    addProduct(
      this.#sums.fill(0),
      { data: key, offset: 0, rowStride: 1 },
      matrix,
      this.#rows,
      columns,
    );
    return this.#sums;
  }

  write(key: Floats, value: Floats): void {
    for (let row = 0, at = 0; row < this.#rows; row++) {
      for (let column = 0; column < value.length; column++) {
        this.#data[at++] += key[row] * value[column];
      }
    }
  }
}

export const linearAttentionKernels = [
  kernel(LinearAttention, ([query, key, value, past, decay, beta], attributes, [dims]) => {
    const { q_num_heads: queryHeads, kv_num_heads: heads } = attributes;
    const [batch, length] = dims;
    const [rows, columns] = [key.dims[2] / heads, value.dims[2] / heads];
    const stateDims = [batch, heads, rows, columns];
    const states = newSums(sizeOf(stateDims));
    if (past) states.set(floatsOf(past));
    const [y, result] = newFloatTensor(query.type, dims);
    const scale = attributes.scale || 1 / Math.sqrt(rows);
    const group = queryHeads / heads;

    for (let lane = 0; states.length > 0 && lane < batch * heads; lane++) {
      const state = new State(
        states.subarray(lane * rows * columns, (lane + 1) * rows * columns),
        rows,
        columns,
      );
      const [item, head] = [Math.floor(lane / heads), lane % heads];
      for (let token = item * length; token < (item + 1) * length; token++) {
        const part = (x: Tensor, index: number, count: number) => {
          const size = x.dims[2] / count;
          return floatsOf(x).subarray(
            (token * count + index) * size,
            (token * count + index + 1) * size,
          );
        };
        const [k, v] = [part(key, head, heads), part(value, head, heads)];
        if (decay) state.decay(part(decay, head, heads));
        const rate = beta && floatsOf(beta)[token * beta.dims[2] + (head % beta.dims[2])];
        state.write(
          k,
          rate === undefined ? v : state.read(k).map((held, column) => rate * (v[column] - held)),
        );
        for (let reader = head * group; reader < (head + 1) * group; reader++) {
          const scaled = state.read(part(query, reader, queryHeads)).map((sum) => sum * scale);
          result.set(scaled, (token * queryHeads + reader) * columns);
        }
      }
    }
    return [y, fromSums((past ?? query).type, states, stateDims)];
  }),
];
