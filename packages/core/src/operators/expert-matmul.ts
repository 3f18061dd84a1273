// The product at the heart of a mixture of experts. Only expansions make it: no list exports it, so
// no model can name it.

import { check } from "../errors.ts";
import { int } from "../graph/attributes.ts";
import { FLOAT, input, like, optional } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import { differ, UNKNOWN } from "../tensor/dims.ts";
import { checkShape } from "./operands.ts";

/**
 * Multiplies each token by the transposed weights of each of its `k` experts, and adds their
 * biases.
 *
 * - `x` is `[tokens, k or 1, K]`, `experts` is `[tokens, k]`, and the result is `[tokens, k, N]`.
 * - `weights` are floats `[E, N, K]` if `bits` is 0, and else bytes `[E, N, K * bits / 8]`, filled
 *   from the lowest bit.
 * - `scales` are `[E, N, blocks]`. With a `block_size` of 0, a row is one block.
 * - `zero_points` are packed like the weights, each row into whole bytes. The default is the middle
 *   of the range.
 * - An `accuracy_level` of 4 allows a kernel to round `x` to 8 bits.
 */
export const ExpertMatMul = defineOperator("ExpertMatMul", {
  domain: "sardonyx",
  attributes: { bits: int(0), block_size: int(0), accuracy_level: int(0) },
  inputs: [
    input("x", FLOAT),
    input("experts", ["int64"]),
    input("weights", ["uint8", ...FLOAT]),
    optional("scales", like("x")),
    optional("zero_points", ["uint8"]),
    optional("bias", like("x")),
  ],
  shapes([x, experts, weights, scales, zeros, bias], { bits, block_size }) {
    checkShape(experts, [UNKNOWN, UNKNOWN], "experts");
    const [tokens, k] = experts.dims;
    checkShape(x, [tokens, differ(x.dims[1], 1) ? k : 1, UNKNOWN], "x");
    const depth = x.dims[2];
    const [count, columns] = weights.dims;
    check(!((depth * bits) % 8), "each row of the weights must fill whole bytes");
    checkShape(weights, [count, columns, bits ? (depth * bits) / 8 : depth], "the weights");
    const blocks = block_size ? depth / block_size : 1;
    check(!(blocks % 1), "block_size must divide the length of a row of the weights");
    checkShape(scales, [count, columns, blocks], "the scales");
    checkShape(zeros, [count, columns, Math.ceil((blocks * bits) / 8)], "the zero points");
    checkShape(bias, [count, columns], "the bias");
    return [[tokens, k, columns]];
  },
});
