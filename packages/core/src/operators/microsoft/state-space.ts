// onnxruntime's forms of the standard's layers with a state.

import { check } from "../../errors.ts";
import { headDims } from "../../geometry/attention.ts";
import { choice, flag, float, int } from "../../graph/attributes.ts";
import type { Builder } from "../../graph/builder.ts";
import { FLOAT, input, like, optional } from "../../graph/inputs.ts";
import { defineOperator } from "../../graph/operator.ts";
import type { Value } from "../../graph/typed-graph.ts";
import type { DataType } from "../../tensor/data-types.ts";
import { allAxes, type Dims, sizeOf, UNKNOWN } from "../../tensor/dims.ts";
import { Tensor } from "../../tensor/tensor.ts";
import { Mul } from "../arithmetic.ts";
import { deriveScalar, deriveSizes, reshapeTo, ruledShape } from "../derive.ts";
import { Gather } from "../gather.ts";
import { Concat, Expand, Split, Transpose } from "../movement.ts";
import { checkShape, checkSupported } from "../operands.ts";
import { Reshape, Shape, Unsqueeze } from "../shape.ts";
import { LinearAttention } from "../state-space.ts";
import { convolveCausally } from "../state-space-parts.ts";
import { domain } from "./parts.ts";

function checkWindow(window: number): void {
  check(window >= 0 && window <= 8, "state_window must be from 0 to 8");
}

function windowedDims(state: Dims, window: number): Dims {
  return window ? [window, ...state] : state;
}

type Sequences = readonly [Value, ...(Value | undefined)[]];
/** Takes some tokens and the state before them. It gives their results and the state after them. */
type Step = (sequences: Sequences, past: Value | undefined) => readonly Value[];

/**
 * With a window, a state has a first axis for the states after each of the last few tokens, so that
 * a speculative decoder can go back. Each of those tokens then takes a step of its own. `axis` is
 * that of the tokens.
 */
function inWindow(
  build: Builder,
  window: number,
  axis: number,
  all: Sequences,
  past: Value | undefined,
  step: Step,
) {
  if (!window) return step(all, past);
  const slots = allAxes(window);
  const tokensUpTo = (slot: number, dims: Dims) =>
    slot < 0 ? 0 : Math.max(dims[axis] - window + slot + 1, 0);
  const lengths = deriveSizes(build, window, [all[0]], (dims) => {
    return slots.map((slot) => tokensUpTo(slot, dims) - tokensUpTo(slot - 1, dims));
  });
  const [first, ...others] = all.map(
    (sequence) => sequence && build.ops(Split, [sequence, lengths], { axis }, window),
  );
  let state =
    past && build.op(Gather, [past, build.constant(new Tensor("int64", [window - 1], []))]);
  const results: Value[] = [];
  const states = slots.map((slot) => {
    [results[slot], state] = step(
      [first?.[slot] as Value, ...others.map((parts) => parts?.[slot])],
      state,
    );
    // A slot from before the first token holds zeros.
    const factor = deriveScalar(build, state.type as DataType, [all[0]], (dims) =>
      Math.min(tokensUpTo(slot, dims), 1),
    );
    return build.op(Unsqueeze, [build.op(Mul, [state, factor]), build.ints([0])]);
  });
  return [build.op(Concat, results, { axis }), build.op(Concat, states, { axis: 0 })];
}

/**
 * The attributes from `state_length` on belong to a form that only onnxruntime's CUDA kernel has.
 */
export const MicrosoftCausalConvWithState = defineOperator("CausalConvWithState", {
  domain,
  attributes: {
    activation: choice(["none", "silu", "swish"], "none"),
    ndim: int(1),
    dilation: int(1),
    channels_last: flag(false),
    state_window: int(0),
    state_length: int(0),
    state_channels_last: int(-1),
    state_update_capacity: int(0),
    input_channels: int(0),
    input_channel_offset: int(0),
  },
  inputs: [
    input("input", FLOAT),
    input("weight", like("input")),
    optional("bias", like("input")),
    optional("past_state", like("input")),
  ],
  outputs: 3,
  types([x], settings, node) {
    checkSupported(node, settings.ndim === 1, "an ndim other than 1");
    checkSupported(
      node,
      !settings.state_update_capacity && node.outputs.length < 3,
      "state_update",
    );
    checkSupported(
      node,
      !settings.state_length && settings.state_channels_last < 0,
      "a layout of the state's own",
    );
    checkSupported(
      node,
      !settings.input_channels && !settings.input_channel_offset,
      "a slice of the channels",
    );
    check(settings.dilation > 0, "dilation must be positive");
    checkWindow(settings.state_window);
    return [x.type, x.type];
  },
  shapes([{ dims }, weight, bias, past], { dilation, channels_last, state_window }) {
    check(dims.length === 3 || (channels_last && dims.length > 3), "the input must have 3 axes");
    const channels = channels_last ? sizeOf(dims.slice(2)) : dims[1];
    checkShape(weight, [channels, 1, UNKNOWN], "weight");
    check(weight.dims[2] !== 0, "the kernel must not be empty");
    checkShape(bias, [channels], "bias");
    const state = windowedDims(
      dims.with(channels_last ? 1 : 2, (weight.dims[2] - 1) * dilation),
      state_window,
    );
    checkShape(past, state, "past_state");
    return [dims, state];
  },
  expand(
    build,
    [x, weight, bias, past],
    { activation, dilation, channels_last, state_window },
    node,
  ) {
    const shape = ruledShape(build, node);
    const swap = (value: Value) => build.op(Transpose, [value], { perm: [0, 2, 1] });
    const toChannelsFirst = (value: Value) => {
      const merged = deriveSizes(build, 3, [value], (dims) => [
        dims[0],
        dims[1],
        sizeOf(dims.slice(2)),
      ]);
      return swap(reshapeTo(build, value, merged));
    };
    const toChannelsLast = (value: Value) => {
      const leading = deriveSizes(build, 2, [value], (dims) => [dims[0], dims[2]]);
      const apart = build.op(Concat, [leading, build.op(Shape, [x], { start: 2 })], { axis: 0 });
      return reshapeTo(build, swap(value), apart);
    };
    const convolve: Step = ([tokens], before) => {
      return convolveCausally(build, [tokens, weight, bias, before], activation, dilation);
    };
    const convolveLast: Step = ([tokens], before) => {
      return convolve([toChannelsFirst(tokens)], before && toChannelsFirst(before)).map(
        toChannelsLast,
      );
    };
    const [axis, step] = channels_last ? [1, convolveLast] : [2, convolve];
    const [y, state] = inWindow(build, state_window, axis, [x], past, step);
    return [reshapeTo(build, y, shape), state];
  },
});

/** Unlike in the standard, the query and the key may have fewer heads than the value. */
export const MicrosoftLinearAttention = defineOperator("LinearAttention", {
  domain,
  attributes: {
    q_num_heads: int(),
    kv_num_heads: int(),
    scale: float(0),
    update_rule: choice(["linear", "gated", "delta", "gated_delta"], "gated_delta"),
    chunk_size: int(64),
    state_window: int(0),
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
  types([query, , , past, decay, beta], { update_rule, state_window, q_num_heads, kv_num_heads }) {
    check(decay || !update_rule.includes("gated"), "the gated rules need decay");
    check(beta || !update_rule.includes("delta"), "the delta rules need beta");
    const [fewer, more] = [
      Math.min(q_num_heads, kv_num_heads),
      Math.max(q_num_heads, kv_num_heads),
    ];
    check(
      fewer > 0 && more % fewer === 0,
      "one of q_num_heads and kv_num_heads must divide the other",
    );
    checkWindow(state_window);
    return [query.type, (past ?? query).type];
  },
  shapes([query, key, value, past], { q_num_heads, kv_num_heads, state_window }) {
    check(query.dims.length === 3, "query must have 3 axes");
    const [batch, , length, keySize] = headDims(query.dims, q_num_heads, "query");
    for (const operand of [key, value]) {
      checkShape(operand, [batch, length, UNKNOWN], "key and value");
    }
    const keyHeads = key.dims[2] / keySize;
    const isShared = keyHeads !== 0 && !(keyHeads % 1) && !(kv_num_heads % keyHeads);
    check(
      isShared,
      "key must have heads of the size of the query's, in a number that divides kv_num_heads",
    );
    const [, , , valueSize] = headDims(value.dims, kv_num_heads, "value");
    const state = windowedDims([batch, kv_num_heads, keySize, valueSize], state_window);
    checkShape(past, state, "past_state");
    return [[batch, length, Math.max(q_num_heads, kv_num_heads) * valueSize], state];
  },
  expand(build, [query, key, value, past, decay, beta], { state_window, ...settings }, node) {
    const { q_num_heads, kv_num_heads, update_rule } = settings;
    const shape = ruledShape(build, node);
    const sizeOfHead = (queryDims: Dims | undefined) => (queryDims?.[2] ?? UNKNOWN) / q_num_heads;
    const repeatHeads = (x: Value) => {
      if (x.dims?.[2] === kv_num_heads * sizeOfHead(query.dims)) return x;
      const sizes = (length: number, formula: (heads: number, size: number) => Dims) =>
        deriveSizes(build, length, [x, query], (dims, q) =>
          formula(dims[2] / sizeOfHead(q), sizeOfHead(q)),
        );
      // A 0 keeps the batch and the length, so these are constants even where those vary.
      const apart = sizes(5, (heads, size) => [0, 0, heads, 1, size]);
      const repeats = sizes(2, (heads) => [kv_num_heads / heads, 1]);
      const merged = sizes(3, (_, size) => [0, 0, kv_num_heads * size]);
      return build.op(Reshape, [
        build.op(Expand, [build.op(Reshape, [x, apart]), repeats]),
        merged,
      ]);
    };
    const sequences: Sequences = [
      q_num_heads < kv_num_heads ? repeatHeads(query) : query,
      repeatHeads(key),
      value,
      update_rule.includes("gated") ? decay : undefined,
      update_rule.includes("delta") ? beta : undefined,
    ];
    const standard = { ...settings, q_num_heads: Math.max(q_num_heads, kv_num_heads) };
    const [y, state] = inWindow(
      build,
      state_window,
      1,
      sequences,
      past,
      ([q, k, v, ...gates], before) => {
        return build.ops(LinearAttention, [q, k, v, before, ...gates], standard, 2);
      },
    );
    return [reshapeTo(build, y, shape), state];
  },
});
