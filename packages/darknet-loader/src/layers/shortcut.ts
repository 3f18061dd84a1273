import { Tensor } from "@sardonyx/core";
import { NORMALISING_EPSILON, readActivation } from "../activations.ts";
import type { GraphBuilder } from "../graph-builder.ts";
import { checkSameArea } from "./joins.ts";
import type { Plan, Shape, Site } from "./layer.ts";

function shares(values: readonly number[]): number[] {
  const total = values.reduce((sum, value) => sum + value, NORMALISING_EPSILON);
  return values.map((value) => value / total);
}

/** Each takes the weights that one channel has for the shortcut's sources. */
const NORMALISERS = {
  none: (weights: number[]) => weights,
  relu: (weights: number[]) => shares(weights.map((weight) => Math.max(weight, 0))),
  softmax: (weights: number[]) =>
    shares(weights.map((weight) => Math.exp(weight - Math.max(...weights)))),
};

const SUBSAMPLING_DOUBT =
  "it takes every nth pixel of a larger layer, as the original Darknet does. These weights were saved by AlexeyAB's, " +
  "whose later versions do not, so compare the results with those of the Darknet that trained them";

/**
 * Whether `source` is a whole number of times as wide and as high, as where a ResNet halves its
 * size.
 */
function isMultiple(source: Shape, shape: Shape): boolean {
  const step = source.width / shape.width;
  return Number.isInteger(step) && step > 1 && source.height === step * shape.height;
}

/** Every nth pixel of `x`, and its leading channels, filled up with zeros. */
function fitted(graph: GraphBuilder, x: string, source: Shape, shape: Shape): string {
  const step = source.width / shape.width;
  const pixels =
    step > 1
      ? graph.op("Slice", [x, [0, 0], [source.height, source.width], [2, 3], [step, step]])
      : x;
  const missing = shape.channels - source.channels;
  if (missing < 0) return graph.slice(pixels, 1, 0, shape.channels);
  return missing > 0 ? graph.op("Pad", [pixels, [0, 0, 0, 0, 0, missing, 0, 0]]) : pixels;
}

export function shortcut(site: Site): Plan {
  const { section, input, earlier } = site;
  section.refuseUnless({ alpha: 1, beta: 1 });
  const from = section.references("from");
  const sources = [section.index - 1, ...from];
  const activate = readActivation(section, "linear");
  const weighting = section.choice("weights_type", [
    "none",
    "per_feature",
    "per_layer",
    "per_channel",
  ]);
  const normaliser = section.choice("weights_normalization", [
    "none",
    "relu",
    "avg_relu",
    "softmax",
  ]);
  const normalise = NORMALISERS[normaliser === "avg_relu" ? "relu" : normaliser];
  const perSource = { none: 0, per_feature: 1, per_layer: 1, per_channel: input.channels }[
    weighting
  ];

  // Only the original Darknet subsamples, and its shortcuts have one source and no weights.
  const subsamples =
    from.length === 1 && weighting === "none" && isMultiple(earlier[from[0]].shape, input);
  if (!subsamples) checkSameArea(site, sources, "from");
  return {
    shape: input,
    sources,
    weightCount: sources.length * perSource,
    build({ graph, inputs, weights, header }) {
      if (subsamples && header.isFromFork) section.warn(SUBSAMPLING_DOUBT, "from");
      const byChannel = Array.from({ length: perSource }, (_, channel) => {
        return normalise(sources.map((_, at) => weights[at * perSource + channel]));
      });
      const terms = inputs.map((x, at) => {
        const term = fitted(graph, x, earlier[sources[at]].shape, input);
        if (perSource === 0) return term;
        const factors = byChannel.map((ofSources) => ofSources[at]);
        return graph.op("Mul", [term, new Tensor("float32", factors, [perSource, 1, 1])]);
      });
      const sum = terms.reduce((total, term) => graph.op("Add", [total, term]));
      return activate(graph, sum);
    },
  };
}
