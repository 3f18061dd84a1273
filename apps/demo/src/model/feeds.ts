import type { Graph, Tensor, ValueInfo } from "@sardonyx/core";
import { isDataType, quote, sizeOf } from "@sardonyx/core/plugin";
import { randomInput } from "./guesses.ts";
import { type FedPicture, feedPicture, type PictureChoice } from "./picture.ts";
import { pictureInputOf, resolveDims, type Sizes } from "./shapes.ts";
import { parseValues } from "./values.ts";

/**
 * What the user has chosen to run the model on. Inputs that get no picture or values are random.
 */
export interface InputChoice {
  readonly sizes: Sizes;
  /** What is typed for each small input, which may be nothing. */
  readonly values: ReadonlyMap<string, string>;
  readonly picture?: PictureChoice;
}

interface MadeFeeds {
  readonly feeds: Record<string, Tensor>;
  readonly picture?: FedPicture;
}

/**
 * Filling an input much larger than this would crash the tab before any limit of the session is
 * met.
 */
const MOST_ELEMENTS = 2 ** 28;

/** Older models list their weights as inputs too. */
export function fedInputs({ inputs, constants }: Graph): ValueInfo[] {
  return inputs.filter(({ name }) => !constants.has(name));
}

export async function makeFeeds(graph: Graph, choice: InputChoice): Promise<MadeFeeds> {
  const inputs = fedInputs(graph);
  const feeds = new Map<string, Tensor>();
  let picture: FedPicture | undefined;
  for (const input of inputs) {
    const { name, type = "value of unknown type" } = input;
    if (!isDataType(type)) {
      throw new Error(`Input ${quote(name)} is a ${type}, and this page makes only tensors.`);
    }
    const dims = resolveDims(input, choice.sizes);
    if (sizeOf(dims) > MOST_ELEMENTS) {
      throw new Error(`Input ${quote(name)} is too large for this page, at [${dims.join(", ")}].`);
    }
    const typed = choice.values.get(name);
    if (typed) {
      feeds.set(name, parseValues(name, type, dims, typed));
    } else if (choice.picture && input === pictureInputOf(inputs)) {
      picture = await feedPicture(choice.picture, type, dims);
      feeds.set(name, picture.tensor);
    } else {
      feeds.set(name, randomInput(graph, { name, type, dims }, Math.random));
    }
  }
  return { feeds: Object.fromEntries(feeds), picture };
}
