// Finds the small change to a cfg after which it would take exactly the weights that were given.
import { SardonyxError } from "@sardonyx/core";
import { BOX_FIELDS } from "./heads/head.ts";
import type { Layer } from "./layers/layer.ts";
import { kindOf } from "./layers/table.ts";
import { type Network, planNetwork } from "./network.ts";
import type { Section } from "./section.ts";

/**
 * Each guess plans the whole network again, so only networks up to this length get guesses about
 * single layers.
 */
const MOST_LAYERS = 500;
const MOST_GUESSES = 3;

/** The sections that differ from the cfg's when some quantity has this value. */
type Change = (value: number) => Section[];

/** NaN if the changed cfg is invalid. */
function weightCountAfter({ input, layers }: Network, changed: readonly Section[]): number {
  const sections = layers.map(
    ({ section }) => changed.find(({ index }) => index === section.index) ?? section,
  );
  try {
    return planNetwork(input, sections).weightCount;
  } catch (error) {
    if (error instanceof SardonyxError) return Number.NaN;
    throw error;
  }
}

/**
 * The value that gives `wanted` weights. Their count is linear in it, so one probe at twice the
 * `current` finds it.
 */
function solve(
  network: Network,
  wanted: number,
  current: number,
  change: Change,
): number | undefined {
  const growth = weightCountAfter(network, change(2 * current)) - network.weightCount;
  const value = current + ((wanted - network.weightCount) * current) / growth;
  return Number.isInteger(value) && value > 0 && weightCountAfter(network, change(value)) === wanted
    ? value
    : undefined;
}

function guessClasses(network: Network, wanted: number): string | undefined {
  const { layers } = network;
  const heads = layers.flatMap(({ head, section }) =>
    head && section.index > 0 ? [{ ...head, section }] : [],
  );
  if (heads.length === 0) return undefined;
  const filtersFor = (classes: number, anchorCount: number) => (classes + BOX_FIELDS) * anchorCount;
  const classes = solve(network, wanted, heads[0].classes, (value) =>
    heads.flatMap(({ section, anchorCount }) => [
      section.with("classes", value),
      layers[section.index - 1].section.with("filters", filtersFor(value, anchorCount)),
    ]),
  );
  if (classes === undefined) return undefined;
  const filters = [
    ...new Set(heads.map(({ anchorCount }) => filtersFor(classes, anchorCount))),
  ].join(" or ");
  return `classes=${classes} (not ${heads[0].classes}) in each head, and filters=${filters} in the layer before it`;
}

function guessInLayer(
  network: Network,
  wanted: number,
  { section, kernel, shape, weightCount }: Layer,
): string[] {
  const guess = (key: string, value: number) => `${key}=${value} in ${section.describe(key)}`;
  const fits = (key: string, value: number) =>
    weightCountAfter(network, [section.with(key, value)]) === wanted;
  const guesses: string[] = [];
  if (kernel) {
    // Groups change no shape, so only a count that is right for this layer alone is worth a plan.
    const [filters, channels, size] = kernel.dims;
    const taps = filters * channels * size ** 2;
    const groups = (taps * section.count("groups", 1)) / (taps + wanted - network.weightCount);
    if (Number.isInteger(groups) && fits("groups", groups)) guesses.push(guess("groups", groups));
  }
  if (weightCount > 0 && (kernel || kindOf(section) === "connected")) {
    const key = kernel ? "filters" : "output";
    const width = solve(network, wanted, shape.channels, (value) => [section.with(key, value)]);
    if (width !== undefined) guesses.push(guess(key, width));
    const toggled = section.flag("batch_normalize") ? 0 : 1;
    const isNear = Math.abs(wanted - network.weightCount) === 3 * shape.channels;
    if (isNear && fits("batch_normalize", toggled)) guesses.push(guess("batch_normalize", toggled));
  }
  return guesses;
}

/** `wanted` is how many floats the file has. It has a fraction if the file ends within one. */
export function likelyCause(network: Network, wanted: number): string {
  if (!Number.isInteger(wanted) || wanted <= 0) return "The file is probably truncated or damaged.";
  const classes = guessClasses(network, wanted);
  if (classes) return `The weights were probably trained with ${classes}.`;

  const suspects = network.layers.length <= MOST_LAYERS ? network.layers : [];
  const guesses = suspects.flatMap((layer) => guessInLayer(network, wanted, layer));
  const hasConnected = network.layers.some(({ section }) => kindOf(section) === "connected");
  const causes = [
    "The likely cause is a cfg with other classes, filters or groups than in training",
    ...(hasConnected ? ["another input size, which [connected] depends on"] : []),
    ...(wanted < network.weightCount
      ? ["a truncated file, or one with only the first layers, as for pretraining"]
      : []),
  ];
  const shown = guesses.slice(0, MOST_GUESSES).join(", or with ");
  const more =
    guesses.length > MOST_GUESSES
      ? `, or with one of ${guesses.length - MOST_GUESSES} other changes`
      : "";
  return `${causes.join(", or ")}.${shown && ` The sizes would agree with ${shown}${more}.`}`;
}
