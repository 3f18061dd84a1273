// Linear attention together with its gates. The heads are told by shapes, and the state is
// transposed.

import { check } from "../../errors.ts";
import { choice, flag, float, int } from "../../graph/attributes.ts";
import type { Builder } from "../../graph/builder.ts";
import { input, like, optional } from "../../graph/inputs.ts";
import { defineOperator } from "../../graph/operator.ts";
import type { Value } from "../../graph/typed-graph.ts";
import { type Dims, differ, sizeOf } from "../../tensor/dims.ts";
import { Add, Div, Mul } from "../arithmetic.ts";
import { reshape } from "../attention-parts.ts";
import { deriveSizes, reshapeTo, ruledShape } from "../derive.ts";
import { Exp, Neg, Sigmoid, Softplus, Sqrt } from "../maths.ts";
import { Expand, Split, Transpose } from "../movement.ts";
import { checkCount, checkShape, checkSupported } from "../operands.ts";
import { ReduceSumSquare } from "../reduce.ts";
import { LinearAttention } from "../state-space.ts";
import { domain, WIDENED } from "./parts.ts";

const NORM_EPSILON = 1e-12;

/** Without `value`, the query holds the queries, keys and values of each token in one row. */
function geometryOf([query = [], value, state, decay]: readonly (Dims | undefined)[]) {
  const tokens = query.slice(0, value ? -2 : -1);
  check(
    tokens.length === 1 || tokens.length === 2,
    "query must have one or two axes for its tokens",
  );
  check(
    state ? state.length === 4 : value && tokens.length === 2,
    "it needs an initial_state of 4 axes",
  );
  const [heads, valueSize] = value?.slice(-2) ?? (state as Dims).slice(1);
  const keySize = value ? query[query.length - 1] : (state as Dims)[3];
  const keyHeads = value
    ? query[tokens.length]
    : (query[tokens.length] - heads * valueSize) / (2 * keySize);
  const isShared = !(keyHeads <= 0 || heads === 0 || keyHeads % 1 || heads % keyHeads);
  check(isShared, "the value heads must be a multiple of the query heads");
  const batch = tokens.length === 2 ? tokens[0] : (state as Dims)[0];
  const length = tokens[1] ?? (batch === 0 ? 0 : tokens[0] / batch);
  check(
    !(length % 1) && !differ(batch * length, sizeOf(tokens)),
    "the batch of initial_state must divide the tokens",
  );
  const decaySize = decay?.[tokens.length + 1] ?? 1;
  return { tokens, batch, length, keyHeads, heads, keySize, valueSize, decaySize };
}

type Geometry = ReturnType<typeof geometryOf>;

function toUnitLength(build: Builder, x: Value): Value {
  const squares = build.op(ReduceSumSquare, [x, build.ints([-1])]);
  return build.op(Div, [
    x,
    build.op(Sqrt, [build.op(Add, [squares, build.scalar(x, NORM_EPSILON)])]),
  ]);
}

export const GatedDeltaNet = defineOperator("GatedDeltaNet", {
  domain,
  attributes: {
    update_rule: choice(["linear", "gated", "delta", "gated_delta"], "gated_delta"),
    scale: float(0),
    qk_l2_norm: flag(false),
    gate_activation: choice(["none", "softplus", "qwen", "sigmoid", "kda"], "none"),
    gate_lower_bound: float(-5),
    beta_activation: choice(["none", "sigmoid"], "none"),
    chunk_size: int(64),
    state_update_capacity: int(0),
  },
  inputs: [
    input("query", WIDENED),
    optional("key", like("query")),
    optional("value", like("query")),
    optional("cu_seqlens", ["int32"]),
    optional("decay", WIDENED),
    optional("beta", WIDENED),
    optional("initial_state", ["float32"]),
    optional("a_log", ["float32"]),
    optional("dt_bias", ["float32"]),
    optional("capture_count", ["int32"]),
    optional("state_update_active", ["int32"]),
  ],
  outputs: 3,
  types([query, key, value, starts, decay, beta, , logRate, bias, captures], settings, node) {
    const { update_rule, gate_activation, state_update_capacity } = settings;
    checkSupported(node, !starts, "cu_seqlens");
    checkSupported(
      node,
      !state_update_capacity && !captures && node.outputs.length < 3,
      "state_update",
    );
    check(!key === !value, "key and value must be given together");
    check(
      update_rule.includes("gated") === !!decay,
      "decay must be given with the gated rules, and only with them",
    );
    check(
      update_rule.includes("delta") === !!beta,
      "beta must be given with the delta rules, and only with them",
    );
    check(
      gate_activation === "none" || (logRate && bias),
      "gate_activation needs a_log and dt_bias",
    );
    return [query.type, "float32"];
  },
  shapes([query, key, value, , decay, beta, past, logRate, bias]) {
    const { tokens, batch, heads, keySize, valueSize } = geometryOf([
      query.dims,
      value?.dims,
      past?.dims,
    ]);
    const perHead = [...tokens, heads];
    const state = [batch, heads, valueSize, keySize];
    const isPerElement = decay?.dims.length === perHead.length + 1;
    checkShape(key, query.dims, "key");
    checkShape(value, [...perHead, valueSize], "value");
    checkShape(decay, isPerElement ? [...perHead, keySize] : perHead, "decay");
    checkShape(beta, perHead, "beta");
    checkShape(past, state, "initial_state");
    checkShape(logRate, [heads], "a_log");
    if (bias && differ(sizeOf(bias.dims), heads)) {
      checkCount(bias, isPerElement ? heads * keySize : heads, "dt_bias");
    }
    return [[...perHead, valueSize], state];
  },
  expand(build, [query, key, value, , decay, beta, past, logRate, bias], settings, node) {
    const shape = ruledShape(build, node);
    const telling = [query, value, past, decay];
    const given = telling.filter((source) => source !== undefined);
    const sizes = (count: number, formula: (geometry: Geometry) => Dims) =>
      deriveSizes(build, count, given, (...dims) =>
        formula(geometryOf(telling.map((each) => each && dims.shift()))),
      );
    const arrange = (x: Value, count: number, formula: (geometry: Geometry) => Dims) =>
      reshapeTo(build, x, sizes(count, formula));
    const swapHeads = (x: Value) => build.op(Transpose, [x], { perm: [0, 2, 1, 3] });
    const flipState = (x: Value) => build.op(Transpose, [x], { perm: [0, 1, 3, 2] });

    // LinearAttention needs the number of heads as an attribute. Where that is unknown, each head
    // joins the batch.
    const knownHeads = value?.dims?.at(-2) || past?.dims?.[1];
    const lanes = ({ batch, heads }: Geometry) =>
      knownHeads ? [batch, heads] : [batch * heads, 1];
    const toLanes = (x: Value, sizeOfHead: (geometry: Geometry) => number) => {
      const byHead = (g: Geometry) => [g.batch, g.length, g.heads, sizeOfHead(g)];
      const ordered = knownHeads ? x : swapHeads(arrange(x, 4, byHead));
      return arrange(ordered, 3, (g) => [lanes(g)[0], g.length, lanes(g)[1] * sizeOfHead(g)]);
    };
    const fromLanes = (x: Value) =>
      knownHeads ? x : swapHeads(arrange(x, 4, (g) => [g.batch, g.heads, g.length, g.valueSize]));

    const unpack = () => {
      const widths = sizes(3, (g) => [
        g.keyHeads * g.keySize,
        g.keyHeads * g.keySize,
        g.heads * g.valueSize,
      ]);
      return build.ops(Split, [query, widths], { axis: -1 }, 3);
    };
    const [q, k, v] = key && value ? [query, key, value] : unpack();
    const [queries, keys] = [q, k].map((x) => {
      const apart = arrange(x, 4, (g) => [-1, g.keyHeads, 1, g.keySize]);
      const repeats = sizes(2, (g) => [g.heads / g.keyHeads, 1]);
      const repeated = build.op(Expand, [
        settings.qk_l2_norm ? toUnitLength(build, apart) : apart,
        repeats,
      ]);
      return toLanes(repeated, (g) => g.keySize);
    });

    const logDecay = (raw: Value) => {
      const { gate_activation, gate_lower_bound } = settings;
      if (gate_activation === "none") return raw;
      const rate = reshape(build, build.op(Exp, [logRate]), [-1, 1]);
      const shifted = build.op(Add, [raw, arrange(bias as Value, 2, (g) => [g.heads, -1])]);
      if (gate_activation === "softplus" || gate_activation === "qwen") {
        return build.op(Mul, [build.op(Softplus, [shifted]), build.op(Neg, [rate])]);
      }
      return build.op(Mul, [
        build.op(Sigmoid, [build.op(Mul, [shifted, rate])]),
        build.scalar(raw, gate_lower_bound),
      ]);
    };
    const decays = decay && logDecay(arrange(decay, 3, (g) => [-1, g.heads, g.decaySize]));
    const rates = beta && settings.beta_activation === "sigmoid" ? build.op(Sigmoid, [beta]) : beta;

    const operands = [
      queries,
      keys,
      toLanes(v, (g) => g.valueSize),
      past && flipState(arrange(past, 4, (g) => [...lanes(g), g.valueSize, g.keySize])),
      decays && toLanes(decays, (g) => g.decaySize),
      rates && toLanes(rates, () => 1),
    ];
    const { update_rule, scale } = settings;
    const heads = knownHeads || 1;
    const standard = { update_rule, scale, q_num_heads: heads, kv_num_heads: heads };
    const [y, state] = build.ops(LinearAttention, operands, standard, 2);
    const final = arrange(flipState(state), 4, (g) => [g.batch, g.heads, g.valueSize, g.keySize]);
    return [reshapeTo(build, fromLanes(y), shape), final];
  },
});
