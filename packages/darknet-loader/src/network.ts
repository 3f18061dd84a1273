import { quote } from "@sardonyx/core/plugin";
import { describeShape, type Layer, type Shape, sizeOfShape } from "./layers/layer.ts";
import { plannerOf } from "./layers/table.ts";
import type { Settings } from "./options.ts";
import { LARGEST_INTEGER, type Section } from "./section.ts";
import { TRAINING_KEYS } from "./training-keys.ts";

/** A cfg with every shape worked out. It needs no weights, and says how many it takes. */
export interface Network {
  readonly input: Shape;
  readonly layers: readonly Layer[];
  readonly weightCount: number;
}

/** The other keys of `[net]` are for training. */
export function inputOf(net: Section, size?: Settings["size"]): Shape {
  const input = {
    channels: net.count("channels"),
    height: size?.height ?? net.count("height"),
    width: size?.width ?? net.count("width"),
  };
  if (sizeOfShape(input) <= LARGEST_INTEGER) return input;
  throw net.invalid(
    `an input of ${describeShape(input)} is too large; it may have ${LARGEST_INTEGER} values`,
  );
}

export function planNetwork(input: Shape, sections: readonly Section[]): Network {
  const layers: Layer[] = [];
  for (const section of sections) {
    section.refuseUnless({ numload: 0 });
    const plan = plannerOf(section)({
      section,
      input: layers.at(-1)?.shape ?? input,
      earlier: layers,
    });
    const { sources = [section.index - 1], weightCount = 0 } = plan;
    const isUntrained = section.flag("dontload") && weightCount > 0;
    layers.push({
      ...plan,
      section,
      sources,
      isUntrained,
      weightCount: isUntrained ? 0 : weightCount,
    });
  }
  return { input, layers, weightCount: layers.reduce((sum, layer) => sum + layer.weightCount, 0) };
}

export function warnOfUnknownKeys({ layers }: Network): void {
  for (const { section } of layers) {
    const unknown = section.unaskedKeys().filter((key) => !TRAINING_KEYS.has(key));
    for (const key of unknown) {
      section.warn(`the key ${quote(key)} has no effect, here or in Darknet`, key);
    }
  }
}
