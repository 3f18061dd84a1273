import type { Graph, Tensor, ValueInfo } from "@sardonyx/core";
import { isDataType, quote } from "@sardonyx/core/plugin";
import { randomInput } from "./guesses.ts";
import { type FedPicture, feedPicture, type PictureChoice } from "./picture.ts";
import { pictureInputOf, resolveDims, type Sizes } from "./shapes.ts";

/** What the user has chosen to run the model on. Inputs that get no picture are random. */
export interface InputChoice {
  readonly sizes: Sizes;
  readonly picture?: PictureChoice;
}

interface MadeFeeds {
  readonly feeds: Record<string, Tensor>;
  readonly picture?: FedPicture;
}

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
    if (!isDataType(type)) throw new Error(`Input ${quote(name)} is a ${type}, and this page makes only tensors.`);
    const dims = resolveDims(input, choice.sizes);
    if (choice.picture && input === pictureInputOf(inputs)) {
      picture = await feedPicture(choice.picture, type, dims);
      feeds.set(name, picture.tensor);
    } else {
      feeds.set(name, randomInput(graph, { name, type, dims }, Math.random));
    }
  }
  return { feeds: Object.fromEntries(feeds), picture };
}
