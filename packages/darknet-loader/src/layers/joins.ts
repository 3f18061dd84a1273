// The layers that read earlier layers.
import { Tensor } from "@sardonyx/core";
import { sameDims } from "@sardonyx/core/plugin";
import { NORMALISING_EPSILON, readActivation } from "../activations.ts";
import { describeShape, dimsOfShape, type Plan, type Shape, type Site } from "./layer.ts";

function checkSameArea({ section, earlier }: Site, sources: readonly number[], key: string): void {
  const [first] = sources;
  const areaOf = (index: number) => dimsOfShape(earlier[index].shape).slice(1);
  const odd = sources.find((index) => !sameDims(areaOf(index), areaOf(first)));
  if (odd === undefined) return;
  const [one, other] = [first, odd].map((index) => `layer ${index} is ${describeShape(earlier[index].shape)}`);
  const advice = "Most networks need an input whose sides are multiples of 32";
  throw section.invalid(`${one} and ${other}, but their widths and heights must match. ${advice}`, key);
}

export function route(site: Site): Plan {
  const { section, earlier } = site;
  const sources = section.references("layers");
  const groups = section.count("groups", 1);
  const group = section.integer("group_id", 0, 0);
  if (group >= groups) throw section.invalid(`group_id=${group} must be less than groups=${groups}`, "group_id");
  checkSameArea(site, sources, "layers");
  const parts = sources.map((index) => {
    const { channels } = earlier[index].shape;
    if (channels % groups === 0) return channels / groups;
    throw section.invalid(`groups=${groups} does not divide the ${channels} channels of layer ${index}`, "groups");
  });
  return {
    shape: { ...earlier[sources[0]].shape, channels: parts.reduce((sum, part) => sum + part) },
    sources,
    build({ graph, inputs }) {
      const partOf = (x: string, at: number) => graph.slice(x, 1, group * parts[at], (group + 1) * parts[at]);
      return graph.concat(groups === 1 ? inputs : inputs.map(partOf), 1);
    },
  };
}

function shares(values: readonly number[]): number[] {
  const total = values.reduce((sum, value) => sum + value, NORMALISING_EPSILON);
  return values.map((value) => value / total);
}

/** Each takes the weights that one channel has for the shortcut's sources. */
const NORMALISERS = {
  none: (weights: number[]) => weights,
  relu: (weights: number[]) => shares(weights.map((weight) => Math.max(weight, 0))),
  softmax: (weights: number[]) => shares(weights.map((weight) => Math.exp(weight - Math.max(...weights)))),
};

export function shortcut(site: Site): Plan {
  const { section, input, earlier } = site;
  section.refuseUnless({ alpha: 1, beta: 1 });
  const sources = [section.index - 1, ...section.references("from")];
  checkSameArea(site, sources, "from");
  const activate = readActivation(section, "linear");
  const weighting = section.choice("weights_type", ["none", "per_feature", "per_layer", "per_channel"]);
  const normaliser = section.choice("weights_normalization", ["none", "relu", "avg_relu", "softmax"]);
  const normalise = NORMALISERS[normaliser === "avg_relu" ? "relu" : normaliser];
  const perSource = { none: 0, per_feature: 1, per_layer: 1, per_channel: input.channels }[weighting];
  return {
    shape: input,
    sources,
    weightCount: sources.length * perSource,
    build({ graph, inputs, weights }) {
      const byChannel = Array.from({ length: perSource }, (_, channel) => {
        return normalise(sources.map((_, at) => weights[at * perSource + channel]));
      });
      const terms = inputs.map((x, at) => {
        const missing = input.channels - earlier[sources[at]].shape.channels;
        let term = x;
        if (missing < 0) term = graph.slice(x, 1, 0, input.channels);
        if (missing > 0) term = graph.op("Pad", [x, [0, 0, 0, 0, 0, missing, 0, 0]]);
        if (perSource === 0) return term;
        const factors = byChannel.map((ofSources) => ofSources[at]);
        return graph.op("Mul", [term, new Tensor("float32", factors, [perSource, 1, 1])]);
      });
      const sum = terms.reduce((total, term) => graph.op("Add", [total, term]));
      return activate(graph, sum);
    },
  };
}

/** The layer `from` times the previous layer, which must have the shape that `factorFor` gives. */
function product({ section, input, earlier }: Site, factorFor: (shape: Shape) => Shape): Plan {
  const [from] = section.references("from");
  const { shape } = earlier[from];
  const activate = readActivation(section, "linear");
  if (!sameDims(dimsOfShape(input), dimsOfShape(factorFor(shape)))) {
    const need = `to scale layer ${from} it must be ${describeShape(factorFor(shape))}`;
    throw section.invalid(`the previous layer is ${describeShape(input)}, but ${need}`, "from");
  }
  return {
    shape,
    sources: [from, section.index - 1],
    build: ({ graph, inputs }) => activate(graph, graph.op("Mul", inputs)),
  };
}

export function sam(site: Site): Plan {
  return product(site, (shape) => shape);
}

export function scaleChannels(site: Site): Plan {
  const isSpatial = site.section.flag("scale_wh");
  return product(site, (shape) => (isSpatial ? { ...shape, channels: 1 } : { ...shape, height: 1, width: 1 }));
}
