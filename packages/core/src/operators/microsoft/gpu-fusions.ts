// What onnxruntime's optimiser makes of the blocks of Stable Diffusion and of other transformers,
// for GPUs.

import { type AttributesOf, flag, float, int } from "../../graph/attributes.ts";
import type { Builder } from "../../graph/builder.ts";
import { FLOAT, input, like, optional } from "../../graph/inputs.ts";
import { defineOperator, sameShape } from "../../graph/operator.ts";
import type { Value } from "../../graph/typed-graph.ts";
import { Gelu, Swish } from "../activation.ts";
import { Add, Mul } from "../arithmetic.ts";
import { plus } from "../attention-parts.ts";
import { Cast } from "../cast.ts";
import { deriveSizes, reshapeTo } from "../derive.ts";
import { MatMul } from "../matmul.ts";
import { Split } from "../movement.ts";
import { GroupNormalization } from "../normalisation.ts";
import { FastGelu } from "./fused.ts";
import { domain, expanded, toChannelsFirst, toChannelsLast } from "./parts.ts";

const IMAGE_RANK = 4;

export const BiasAdd = defineOperator("BiasAdd", {
  ...expanded,
  inputs: [input("X", FLOAT), input("bias", like("X")), input("skip", like("X"))],
  expand: (build, [x, bias, skip]) => [build.op(Add, [build.op(Add, [x, bias]), skip])],
});

/** GEGLU: the first half of the last axis, gated by the second. */
export const BiasSplitGelu = defineOperator("BiasSplitGelu", {
  ...expanded,
  inputs: [input("X", FLOAT), input("bias", like("X"))],
  expand(build, [x, bias]) {
    const [values, gates] = build.ops(Split, [build.op(Add, [x, bias])], { axis: -1 }, 2);
    return [build.op(Mul, [values, build.op(Gelu, [gates])])];
  },
});

export const GemmFastGelu = defineOperator("GemmFastGelu", {
  ...expanded,
  inputs: [input("X", FLOAT), input("W", like("X")), optional("bias", like("X"))],
  expand: (build, [x, weights, bias]) => [
    build.op(FastGelu, [build.op(MatMul, [x, weights]), bias]),
  ],
});

/** With `activation`, a SiLU follows. */
const grouping = {
  epsilon: float(1e-5),
  groups: int(),
  activation: flag(),
  channels_last: flag(true),
};

function normalise(
  build: Builder,
  [x, ...vectors]: readonly Value[],
  settings: AttributesOf<typeof grouping>,
): Value {
  const { epsilon, groups, activation, channels_last } = settings;
  const image = channels_last ? toChannelsFirst(build, x, IMAGE_RANK) : x;
  const [scale, bias] = vectors.map((vector) => build.op(Cast, [vector], { to: x.type }));
  const normalised = build.op(GroupNormalization, [image, scale, bias], {
    epsilon,
    num_groups: groups,
  });
  const result = activation ? build.op(Swish, [normalised]) : normalised;
  return channels_last ? toChannelsLast(build, result, IMAGE_RANK) : result;
}

const normalisedInputs = [
  input("X", FLOAT),
  input("gamma", FLOAT),
  input("beta", like("gamma")),
] as const;

// These two are expanded only once 16-bit floats are widened, so that their Casts round nothing.

export const GroupNorm = defineOperator("GroupNorm", {
  domain,
  attributes: grouping,
  inputs: normalisedInputs,
  shapes: sameShape,
  expand: (build, inputs, settings) => [normalise(build, inputs, settings)],
});

/**
 * `skip` is an image, or has a value for each item and channel. It also gives the sum that it
 * normalised.
 */
export const SkipGroupNorm = defineOperator("SkipGroupNorm", {
  domain,
  attributes: grouping,
  inputs: [...normalisedInputs, input("skip", like("X")), optional("bias", like("X"))],
  outputs: 2,
  shapes: ([x]) => [x.dims, x.dims],
  expand(build, [x, gamma, beta, skip, bias], settings) {
    const asImage = (addend: Value) => {
      const shape = deriveSizes(build, IMAGE_RANK, [addend], (dims) => {
        if (dims.length === IMAGE_RANK) return dims;
        const [batch, channels] = dims.length === 1 ? [1, dims[0]] : dims;
        return settings.channels_last ? [batch, 1, 1, channels] : [batch, channels, 1, 1];
      });
      return reshapeTo(build, addend, shape);
    };
    const sum = plus(build, build.op(Add, [x, asImage(skip)]), bias && asImage(bias));
    return [normalise(build, [sum, gamma, beta], settings), sum];
  },
});
