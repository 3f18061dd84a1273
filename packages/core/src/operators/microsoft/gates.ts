// The small gates around the linear attention and the shared experts of hybrid decoders.

import { check } from "../../errors.ts";
import { choice, float } from "../../graph/attributes.ts";
import { FLOAT, input, like, optional } from "../../graph/inputs.ts";
import { defineOperator } from "../../graph/operator.ts";
import { UNKNOWN } from "../../tensor/dims.ts";
import { Swish } from "../activation.ts";
import { Add, Mul } from "../arithmetic.ts";
import { deriveSizes, reshapeTo, ruledShape } from "../derive.ts";
import { Sigmoid, Softplus } from "../maths.ts";
import { RMSNormalization } from "../normalisation.ts";
import { checkShape, checkSupported } from "../operands.ts";
import { domain, WIDENED } from "./parts.ts";

export const GatedAdd = defineOperator("GatedAdd", {
  domain,
  inputs: [
    input("X", FLOAT),
    input("Y", like("X")),
    input("gate", like("X")),
    optional("gate_weight", like("X")),
  ],
  types([x, , , weight], _, node) {
    checkSupported(node, !weight, "gate_weight");
    return [x.type];
  },
  shapes([x, y, gate]) {
    checkShape(y, x.dims, "Y");
    checkShape(gate, [...x.dims.slice(0, -1), 1], "gate");
    return [x.dims];
  },
  expand(build, [x, y, gate], _, node) {
    const shape = ruledShape(build, node);
    return [reshapeTo(build, build.op(Add, [x, build.op(Mul, [y, gate])]), shape)];
  },
});

/** It normalises each group of as many elements as `scale` has. */
export const GatedRMSNorm = defineOperator("GatedRMSNorm", {
  domain,
  attributes: { activation: choice(["silu", "swish", "sigmoid"], "silu"), epsilon: float(1e-5) },
  inputs: [input("X", FLOAT), input("scale", like("X")), input("gate", like("X"))],
  shapes([{ dims }, scale, gate]) {
    checkShape(scale, [UNKNOWN], "scale");
    const [size] = scale.dims;
    const isDivided = dims.length > 0 && size !== 0 && !(dims[dims.length - 1] % size);
    check(isDivided, "the size of scale must divide the last size of X");
    checkShape(gate, dims, "gate");
    return [dims];
  },
  expand(build, [x, scale, gate], { activation, epsilon }, node) {
    const shape = ruledShape(build, node);
    const byGroup = deriveSizes(build, 2, [scale], ([size]) => [-1, size]);
    const normalised = build.op(RMSNormalization, [reshapeTo(build, x, byGroup), scale], {
      epsilon,
    });
    const opened = build.op(activation === "sigmoid" ? Sigmoid : Swish, [gate]);
    return [build.op(Mul, [reshapeTo(build, normalised, shape), opened])];
  },
});

/** The `decay` and `beta` of LinearAttention. */
export const LinearAttentionGate = defineOperator("LinearAttentionGate", {
  domain,
  inputs: [
    input("a", WIDENED),
    input("dt_bias", ["float32"]),
    input("decay_scale", ["float32"]),
    optional("b", like("a")),
  ],
  outputs: 2,
  types([a, , , b], _, { outputs }) {
    check(b || outputs.length < 2, "the output beta needs the input b");
    return [a.type, a.type];
  },
  shapes([{ dims }, bias, scale, b]) {
    for (const vector of [bias, scale]) {
      checkShape(vector, dims.slice(-1), "dt_bias and decay_scale");
    }
    checkShape(b, dims, "b");
    return [dims, dims];
  },
  expand(build, [a, bias, scale, b], _, node) {
    const shape = ruledShape(build, node);
    const decay = build.op(Mul, [build.op(Softplus, [build.op(Add, [a, bias])]), scale]);
    return [reshapeTo(build, decay, shape), b && build.op(Sigmoid, [b])];
  },
});
