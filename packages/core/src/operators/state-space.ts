// Layers that carry a state of a fixed size from token to token, in place of a growing cache.

import { check } from "../errors.ts";
import { attentionGeometry, headDims } from "../geometry/attention.ts";
import { choice, float, int } from "../graph/attributes.ts";
import { FLOAT, input, like, optional } from "../graph/inputs.ts";
import { defineOperator, type Operand } from "../graph/operator.ts";
import { mayMatch, UNKNOWN } from "../tensor/dims.ts";
import { reshapeTo, ruledShape } from "./derive.ts";
import { checkShape } from "./operands.ts";
import { convolveCausally } from "./state-space-parts.ts";

export const LinearAttention = defineOperator("LinearAttention", {
  attributes: {
    q_num_heads: int(),
    kv_num_heads: int(),
    scale: float(0),
    update_rule: choice(["linear", "gated", "delta", "gated_delta"], "gated_delta"),
    chunk_size: int(64),
  },
  inputs: [
    input("query", FLOAT),
    input("key", like("query")),
    input("value", like("query")),
    optional("past_state", FLOAT),
    optional("decay", like("query")),
    optional("beta", like("query")),
  ],
  outputs: 2,
  types([query, , , past, decay, beta], { update_rule }) {
    check(
      update_rule.includes("gated") === !!decay,
      "decay must be given with the gated rules, and only with them",
    );
    check(
      update_rule.includes("delta") === !!beta,
      "beta must be given with the delta rules, and only with them",
    );
    return [query.type, (past ?? query).type];
  },
  shapes([query, key, value, past, decay, beta], { q_num_heads, kv_num_heads }) {
    check(
      [query, key, value].every(({ dims }) => dims.length === 3),
      "query, key and value must have 3 axes",
    );
    const [batch, length] = query.dims;
    checkShape(key, [batch, length, UNKNOWN], "key");
    const [k, v] = [
      headDims(key.dims, kv_num_heads, "key"),
      headDims(value.dims, kv_num_heads, "value"),
    ];
    const { merged } = attentionGeometry(headDims(query.dims, q_num_heads, "query"), k, v);
    const hasWidth = (gate: Operand | undefined, widths: readonly number[]) =>
      !gate || widths.some((width) => mayMatch(gate.dims, [batch, length, width]));
    check(
      hasWidth(decay, [kv_num_heads, key.dims[2]]),
      "decay must have a value for each head or each element of key",
    );
    check(
      hasWidth(beta, [kv_num_heads, 1]),
      "beta must have a value for each token or each head of key",
    );
    const state = [batch, kv_num_heads, k[3], v[3]];
    checkShape(past, state, "past_state");
    return [merged, state];
  },
});

export const CausalConvWithState = defineOperator("CausalConvWithState", {
  attributes: { activation: choice(["none", "silu", "swish"], "none") },
  inputs: [
    input("input", FLOAT),
    input("weight", like("input")),
    optional("bias", like("input")),
    optional("past_state", like("input")),
  ],
  outputs: 2,
  shapes([x, weight, bias, past]) {
    check(x.dims.length === 3, "the input must have 3 axes");
    const [batch, channels] = x.dims;
    checkShape(weight, [channels, 1, UNKNOWN], "weight");
    check(weight.dims[2] !== 0, "the kernel must not be empty");
    checkShape(bias, [channels], "bias");
    const state = [batch, channels, weight.dims[2] - 1];
    checkShape(past, state, "past_state");
    return [x.dims, state];
  },
  expand(build, inputs, { activation }, node) {
    const shape = ruledShape(build, node);
    const [y, state] = convolveCausally(build, inputs, activation);
    return [reshapeTo(build, y, shape), state];
  },
});
