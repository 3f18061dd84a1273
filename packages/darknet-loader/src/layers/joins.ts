// The layers that concatenate or multiply earlier layers.
import { sameDims } from "@sardonyx/core/plugin";
import { readActivation } from "../activations.ts";
import { describeShape, dimsOfShape, type Plan, type Shape, type Site } from "./layer.ts";

export function checkSameArea(
  { section, earlier }: Site,
  sources: readonly number[],
  key: string,
): void {
  const [first] = sources;
  const areaOf = (index: number) => dimsOfShape(earlier[index].shape).slice(1);
  const odd = sources.find((index) => !sameDims(areaOf(index), areaOf(first)));
  if (odd === undefined) return;
  const [one, other] = [first, odd].map(
    (index) => `layer ${index} is ${describeShape(earlier[index].shape)}`,
  );
  const advice = "Most networks need an input whose sides are multiples of 32";
  throw section.invalid(
    `${one} and ${other}, but their widths and heights must match. ${advice}`,
    key,
  );
}

export function route(site: Site): Plan {
  const { section, earlier } = site;
  const sources = section.references("layers");
  const groups = section.count("groups", 1);
  const group = section.integer("group_id", 0, 0);
  if (group >= groups) {
    throw section.invalid(`group_id=${group} must be less than groups=${groups}`, "group_id");
  }
  checkSameArea(site, sources, "layers");
  const parts = sources.map((index) => {
    const { channels } = earlier[index].shape;
    if (channels % groups === 0) return channels / groups;
    throw section.invalid(
      `groups=${groups} does not divide the ${channels} channels of layer ${index}`,
      "groups",
    );
  });
  return {
    shape: { ...earlier[sources[0]].shape, channels: parts.reduce((sum, part) => sum + part) },
    sources,
    build({ graph, inputs }) {
      const partOf = (x: string, at: number) =>
        graph.slice(x, 1, group * parts[at], (group + 1) * parts[at]);
      return graph.concat(groups === 1 ? inputs : inputs.map(partOf), 1);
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
  return product(site, (shape) =>
    isSpatial ? { ...shape, channels: 1 } : { ...shape, height: 1, width: 1 },
  );
}
