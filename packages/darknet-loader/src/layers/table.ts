import { readActivation } from "../activations.ts";
import { region, yolo } from "../heads/head.ts";
import type { Section } from "../section.ts";
import { route, sam, scaleChannels } from "./joins.ts";
import type { Plan, Site } from "./layer.ts";
import { batchnorm, localResponse } from "./normalisation.ts";
import { avgpool, localAvgpool, maxpool } from "./pools.ts";
import { connected, convolutional } from "./products.ts";
import { crop, reorg, reorg3d, upsample } from "./resampling.ts";
import { shortcut } from "./shortcut.ts";
import { softmax } from "./softmax.ts";

type Planner = (site: Site) => Plan;

function identity({ input }: Site): Plan {
  return { shape: input, build: ({ inputs: [x] }) => x };
}

function cost(site: Site): Plan {
  for (const key of ["type", "scale"]) site.section.text(key);
  return identity(site);
}

function activation({ section, input }: Site): Plan {
  const activate = readActivation(section, "linear");
  return { shape: input, build: ({ graph, inputs: [x] }) => activate(graph, x) };
}

const PLANNERS: Readonly<Record<string, Planner>> = {
  activation,
  avgpool,
  batchnorm,
  connected,
  convolutional,
  cost,
  crop,
  dropout: identity,
  empty: identity,
  local_avgpool: localAvgpool,
  maxpool,
  normalization: localResponse,
  region,
  reorg,
  reorg3d,
  route,
  sam,
  scale_channels: scaleChannels,
  shortcut,
  softmax,
  upsample,
  yolo,
};

const ALIASES = new Map([
  ["avg", "avgpool"],
  ["conn", "connected"],
  ["conv", "convolutional"],
  ["local_avg", "local_avgpool"],
  ["lrn", "normalization"],
  ["max", "maxpool"],
  ["silence", "empty"],
  ["soft", "softmax"],
]);

/** The full name of a section's type. */
export function kindOf({ type }: Section): string {
  return ALIASES.get(type) ?? type;
}

export function plannerOf(section: Section): Planner {
  if (Object.hasOwn(PLANNERS, kindOf(section))) return PLANNERS[kindOf(section)];
  throw section.unsupported(
    `this section is not supported. These are: ${Object.keys(PLANNERS).join(", ")}`,
  );
}
