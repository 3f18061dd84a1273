import type { Tensor } from "@sardonyx/core";
import { ExpertMatMul } from "@sardonyx/core/internal";
import { check, numbersOf } from "@sardonyx/core/plugin";
import { kernel } from "../kernel.ts";
import { type Floats, floatsOf, newFloatTensor, newSums } from "../support/floats.ts";

/** An element of a row of a packed tensor. Rows are counted across all experts. */
function levelAt({ data, dims }: Tensor, row: number, index: number, bits: number): number {
  const byte = (data as Uint8Array)[row * dims[2] + ((index * bits) >> 3)];
  return (byte >> ((index * bits) & 7)) & ((1 << bits) - 1);
}

export const expertKernels = [
  kernel(
    ExpertMatMul,
    ([x, experts, weights, scales, zeros, bias], { bits, block_size }, [dims]) => {
      const [, k, columns] = dims;
      const [, rowsPerToken, depth] = x.dims;
      const [y, result] = newFloatTensor(x.type, dims);
      const values = floatsOf(x);
      const blockSize = block_size || depth;
      const buffer = newSums(depth);

      const weightsOf = (row: number): Floats => {
        if (!bits) return floatsOf(weights).subarray(row * depth, (row + 1) * depth);
        for (let block = 0, at = 0; at < depth; block++) {
          const scale = scales ? floatsOf(scales)[row * scales.dims[2] + block] : 1;
          const zero = zeros ? levelAt(zeros, row, block, bits) : 1 << (bits - 1);
          for (; at < (block + 1) * blockSize; at++) {
            buffer[at] = (levelAt(weights, row, at, bits) - zero) * scale;
          }
        }
        return buffer;
      };

      // A slot is one choice of one token. Those of an expert go together, so that its weights are
      // unpacked once.
      const chosen = numbersOf(experts);
      for (const expert of new Set(chosen)) {
        check(expert >= 0 && expert < weights.dims[0], () => `there is no expert ${expert}`);
        const slots = [...chosen.keys()].filter((slot) => chosen[slot] === expert);
        for (let column = 0; column < columns; column++) {
          const row = expert * columns + column;
          const factors = weightsOf(row);
          for (const slot of slots) {
            const start = (rowsPerToken === 1 ? Math.floor(slot / k) : slot) * depth;
            let sum = bias ? floatsOf(bias)[row] : 0;
            for (let at = 0; at < depth; at++) sum += values[start + at] * factors[at];
            result[slot * columns + column] = sum;
          }
        }
      }
      return [y];
    },
  ),
];
