import { badArgument } from "../errors.ts";
import { onnx } from "../generated/onnx.js";
import { convertModel } from "../graph/convert.ts";
import type { Model } from "../model.ts";
import { type DecodedModel, decodeModel } from "../proto/decode.ts";
import { bytesOfFloats } from "../proto/reader.ts";
import { partsOf, tensorsOf } from "../proto/walk.ts";
import { attachExternalData, normalise } from "../sources/external-data.ts";
import { checkOptions, type LoadOptions, type ModelSource } from "../sources/options.ts";
import { readSource, type SourceFile } from "../sources/read.ts";
import { Transfer } from "../sources/transfer.ts";
import { LosslessReader } from "./lossless.ts";

function decodeLosslessly(file: SourceFile): DecodedModel {
  const proto = decodeModel(file, LosslessReader);
  // Writers that use proto3 pack these, but ONNX's schema writes them one by one.
  for (const attribute of partsOf(proto).attributes.filter(({ floats }) => floats.length > 0)) {
    attribute.floats = [
      ...new Float32Array(new Uint8Array(bytesOfFloats(attribute.floats, Float32Array)).buffer),
    ];
  }
  return proto;
}

/**
 * Decodes one file as it is: references to external data stay references. Weights are views of
 * `bytes`.
 */
export function decodeModelProto(bytes: Uint8Array): DecodedModel {
  return decodeLosslessly({ bytes, isOwned: false });
}

/**
 * Reads a model with all its weights. `externalFiles` has the locations of those that were not in
 * the model's file.
 */
export async function readModelProto(
  source: ModelSource,
  options: LoadOptions = {},
): Promise<{ proto: DecodedModel; externalFiles: string[] }> {
  checkOptions(options);
  const transfer = new Transfer(options);
  const file = await readSource(source, transfer, "the model");
  const proto = decodeLosslessly(file);
  const external = tensorsOf(proto).filter(
    (tensor) => tensor.dataLocation === onnx.TensorProto.DataLocation.EXTERNAL,
  );
  await attachExternalData(proto, file.url, options.externalData ?? [], transfer);

  const locations = external.flatMap((tensor) =>
    tensor.externalData.filter(({ key }) => key === "location"),
  );
  for (const tensor of external) Object.assign(tensor, { externalData: [], dataLocation: null });
  return {
    proto,
    externalFiles: [...new Set(locations.map(({ value }) => normalise(value ?? "")))],
  };
}

/** What `loadModel` would return for the saved model. The two share their weights. */
export function loadModelProto(proto: DecodedModel): Model {
  return convertModel(proto, 0);
}

/** No file comes first here, so nothing says which of several origins may see the headers. */
function checkOneOrigin(sources: readonly ModelSource[]): void {
  const texts = sources
    .filter((source) => typeof source === "string" || source instanceof URL)
    .map(String);
  const urls = texts.filter((text) => /^https?:/i.test(text) && URL.canParse(text));
  if (new Set(urls.map((url) => new URL(url).origin)).size > 1) {
    throw badArgument(
      'Option "headers" is for one origin, but the files are at several. Read each with loadFile.',
    );
  }
}

/**
 * For the loaders of other formats: reads files as `loadModel` does. Each key names its file in
 * messages.
 */
export async function readFiles(
  sources: Readonly<Record<string, ModelSource>>,
  options: Omit<LoadOptions, "externalData"> = {},
): Promise<Uint8Array[]> {
  checkOptions(options);
  if (options.headers) checkOneOrigin(Object.values(sources));
  const transfer = new Transfer(options);
  const files: Uint8Array[] = [];
  for (const [what, source] of Object.entries(sources)) {
    files.push((await readSource(source, transfer, what)).bytes);
  }
  return files;
}
