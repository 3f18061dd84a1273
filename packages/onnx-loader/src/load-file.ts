import { checkOptions, type LoadOptions, type ModelSource } from "./sources/options.ts";
import { readSource } from "./sources/read.ts";
import { Transfer } from "./sources/transfer.ts";

/**
 * Reads a file that goes with a model, such as its tokenizer or labels, in the way that `loadModel`
 * reads a model.
 */
export async function loadFile(
  source: ModelSource,
  options: Omit<LoadOptions, "externalData"> = {},
): Promise<Uint8Array> {
  checkOptions(options);
  return (await readSource(source, new Transfer(options), "the file")).bytes;
}
