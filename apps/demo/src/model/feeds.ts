import type { DataType, Tensor, ValueInfo } from "@sardonyx/core";
import { cast, generate, isDataType, isFloat, quote } from "@sardonyx/core/plugin";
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

/** Masks hide nothing. Other integers are mostly indices, so they are 0 or 1, which any table has. */
function randomElement(name: string, type: DataType, isScalar: boolean): number {
  if (/mask/i.test(name)) return 1;
  if (isFloat(type)) return Math.random();
  if (isScalar) return type === "bool" ? 0 : 1;
  return Math.floor(Math.random() * (type === "uint8" ? 256 : 2));
}

export async function makeFeeds(inputs: readonly ValueInfo[], choice: InputChoice): Promise<MadeFeeds> {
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
      const random = generate("float32", dims, () => randomElement(name, type, dims.length === 0));
      feeds.set(name, cast(random, type));
    }
  }
  return { feeds: Object.fromEntries(feeds), picture };
}
