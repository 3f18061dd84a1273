import { throwIfAborted } from "@sardonyx/core/plugin";
import { asLoadError } from "./errors.ts";
import { convertModel } from "./graph/convert.ts";
import type { Model } from "./model.ts";
import { decodeModel } from "./proto/decode.ts";
import { attachExternalData } from "./sources/external-data.ts";
import { checkOptions, type LoadOptions, type ModelSource } from "./sources/options.ts";
import { readSource } from "./sources/read.ts";
import { Transfer } from "./sources/transfer.ts";

/**
 * Reads an ONNX model, inlines its functions, and brings every node to its operator's newest form.
 * Weights may be views of the bytes that are given, so leave those unchanged afterwards.
 */
export async function loadModel(source: ModelSource, options: LoadOptions = {}): Promise<Model> {
  checkOptions(options);
  try {
    const transfer = new Transfer(options);
    const file = await readSource(source, transfer, "the model");
    const proto = decodeModel(file);
    await attachExternalData(proto, file.url, options.externalData ?? [], transfer);
    throwIfAborted(options.signal);
    return convertModel(proto, file.bytes.length);
  } catch (error) {
    throw asLoadError(error);
  }
}
