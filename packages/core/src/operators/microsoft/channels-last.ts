// What onnxruntime's optimiser writes when it moves channels last. Backends keep images that way in
// any case, so the Transposes of these expansions cost nothing.

import { flag } from "../../graph/attributes.ts";
import type { Builder } from "../../graph/builder.ts";
import { input } from "../../graph/inputs.ts";
import { defineOperator, type Operator } from "../../graph/operator.ts";
import type { Value } from "../../graph/typed-graph.ts";
import type { Dims } from "../../tensor/dims.ts";
import { Conv } from "../convolution.ts";
import { MaxPool } from "../pool.ts";
import { QLinearConv } from "../quantisation.ts";
import { poolAttributes } from "../window-attributes.ts";
import { FusedConv } from "./fused-layers.ts";
import { BYTE, expanded, toChannelsFirst, toChannelsLast } from "./parts.ts";

/** A convolution's rank, or undefined while nothing tells it. */
function rankOf(
  image: Value | undefined,
  weights: Value | undefined,
  kernel: unknown,
): number | undefined {
  return (
    (weights?.dims ?? image?.dims)?.length ?? (kernel ? (kernel as Dims).length + 2 : undefined)
  );
}

/**
 * Runs an operator of channels-first images. `images` are the positions of those among its inputs.
 */
function onChannelsLast(
  build: Builder,
  operator: Operator,
  {
    inputs,
    attributes,
  }: { inputs: readonly (Value | undefined)[]; attributes: Record<string, unknown> },
  images: readonly number[],
  rank: number | undefined,
): Value[] | undefined {
  if (rank === undefined) return undefined;
  const moved = inputs.map((value, index) =>
    value && images.includes(index) ? toChannelsFirst(build, value, rank) : value,
  );
  return [toChannelsLast(build, build.op(operator, moved, attributes), rank)];
}

export const NhwcMaxPool = defineOperator("NhwcMaxPool", {
  ...expanded,
  attributes: poolAttributes,
  inputs: [input("x", BYTE)],
  expand(build, inputs, attributes) {
    return onChannelsLast(
      build,
      MaxPool,
      { inputs, attributes },
      [0],
      attributes.kernel_shape.length + 2,
    );
  },
});

/** Its weights keep the standard layout. */
export const MicrosoftQLinearConv = defineOperator("QLinearConv", {
  ...expanded,
  attributes: { ...QLinearConv.attributes, channels_last: flag(false) },
  inputs: QLinearConv.inputs,
  types: QLinearConv.types,
  expand(build, inputs, { channels_last, ...attributes }, node) {
    if (!channels_last) return [build.op(QLinearConv, inputs, attributes)];
    const [x, , , weights] = inputs;
    const rank = rankOf(x, weights, node.attributes.kernel_shape);
    return onChannelsLast(build, QLinearConv, { inputs, attributes }, [0], rank);
  },
});

/** Its weights have their channels last too. */
export const NhwcConv = defineOperator("NhwcConv", {
  ...expanded,
  attributes: Conv.attributes,
  inputs: Conv.inputs,
  expand(build, inputs, attributes) {
    const [x, weights] = inputs;
    return onChannelsLast(
      build,
      Conv,
      { inputs, attributes },
      [0, 1],
      rankOf(x, weights, attributes.kernel_shape),
    );
  },
});

/** Its weights keep the standard layout, and what it adds has its channels last. */
export const NhwcFusedConv = defineOperator("NhwcFusedConv", {
  ...expanded,
  attributes: FusedConv.attributes,
  inputs: FusedConv.inputs,
  expand(build, inputs, attributes) {
    const [x, weights] = inputs;
    const rank = rankOf(x, weights, attributes.kernel_shape);
    return onChannelsLast(build, FusedConv, { inputs, attributes }, [0, 3], rank);
  },
});
