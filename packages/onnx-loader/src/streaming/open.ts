// Loads a model for one session. Its large constants stay in their files, from where a backend
// packs them.

import type { Tensor } from "@sardonyx/core";
import { borrowing, type OpenModel, RunControl, StoredRange } from "@sardonyx/core/internal";
import { byteLengthOf, throwIfAborted } from "@sardonyx/core/plugin";
import { asLoadError, invalid } from "../errors.ts";
import type { onnx } from "../generated/onnx.js";
import { convertModel } from "../graph/convert.ts";
import type { Model } from "../model.ts";
import { type DecodedModel, decodeModel } from "../proto/decode.ts";
import { layoutOf } from "../proto/tensor.ts";
import { partsOf } from "../proto/walk.ts";
import {
  attach,
  describeFile,
  findReferences,
  type Reference,
  truncated,
} from "../sources/external-data.ts";
import { checkOptions, type LoadOptions, type ModelSource } from "../sources/options.ts";
import { type ModelFile, ModelFiles } from "./model-files.ts";
import { LEAST_STORED_BYTES, Malformed, skimModel } from "./skim.ts";
import { readRange, type Store } from "./store.ts";

/** Protobuf's own limit. */
const LARGEST_MESSAGE = 2 ** 31;
const HEAD_BYTES = 512;

export interface StreamedModel extends OpenModel {
  readonly graph: Model;
  /** To be called once the session is ready: it makes the last report of progress. */
  finish(): void;
}

function sizeOf(contents: Store | Uint8Array): number {
  return contents instanceof Uint8Array ? contents.length : contents.size;
}

/** In the result, the large tensors of the file itself are external data at `location`. */
async function decode(
  { contents, isOwned }: ModelFile,
  location: string,
  signal?: AbortSignal,
): Promise<DecodedModel> {
  if (contents instanceof Uint8Array) return decodeModel({ bytes: contents, isOwned });
  try {
    return decodeModel({ bytes: await skimModel(contents, location, signal), isOwned });
  } catch (error) {
    if (!(error instanceof Malformed) && (error as { code?: string }).code !== "INVALID_MODEL") {
      throw error;
    }
  }
  // The decoder says better what is wrong, and where, when it has the file as it is.
  if (contents.size >= LARGEST_MESSAGE) {
    throw invalid("This is not an ONNX model, or it is truncated or damaged.");
  }
  return decodeModel({ bytes: await readRange(contents, 0, contents.size), isOwned });
}

/**
 * The tensors that become constants. Others are attributes, which operators read as they please.
 */
function constantsOf(proto: onnx.ModelProto): Set<onnx.TensorProto | null> {
  const { graphs, nodes } = partsOf(proto);
  const values = nodes
    .filter(({ opType }) => opType === "Constant")
    .flatMap(({ attribute }) => attribute);
  return new Set([
    ...graphs.flatMap(({ initializer }) => initializer),
    ...values.map(({ t }) => t),
  ]);
}

/** Undefined for a tensor that is small, or needs a check or a conversion. */
function leaveInStore({ tensor, offset, length }: Reference, store: Store): Tensor | undefined {
  const { type, dims, size } = layoutOf(tensor);
  const isPlain =
    type !== "string" && type !== "bool" && !tensor.segment && length === byteLengthOf(type, size);
  if (!isPlain || length < LEAST_STORED_BYTES) return undefined;
  return new StoredRange(store, offset, length).asTensor(type, dims);
}

function isRemote({ source }: Reference): boolean {
  return (
    source instanceof Response ||
    ((source instanceof URL || typeof source === "string") && /^https?:/i.test(`${source}`))
  );
}

async function load(
  source: ModelSource,
  files: ModelFiles,
  { externalData = [], signal }: LoadOptions,
  checkRoom: (bytes: number) => Promise<void>,
): Promise<Model> {
  const file = await files.open(source, "the model");
  files.expectData(externalData);
  // No model can name this file, so none can reach its own bytes in a way that `loadModel` would
  // refuse.
  const ownLocation = Math.random().toString(36);
  const proto = await decode(file, ownLocation, signal);
  const references = findReferences(proto, file.url, [
    ...externalData,
    { path: ownLocation, data: ownLocation },
  ]);
  if (references.some(isRemote)) {
    await checkRoom(references.reduce((sum, { length }) => sum + length, 0));
  }

  const { pause } = new RunControl(Number.POSITIVE_INFINITY, signal);
  const constants = references.length > 0 ? constantsOf(proto) : undefined;
  const opened = new Map([[ownLocation, file.contents]]);
  const stored = new Map<onnx.TensorProto, Tensor>();
  for (const reference of references) {
    const { tensor, location, key, offset, length } = reference;
    const contents =
      opened.get(key) ?? (await files.open(reference.source, describeFile(location))).contents;
    opened.set(key, contents);
    if (contents instanceof Uint8Array) {
      attach(reference, contents);
      continue;
    }
    if (offset + length > contents.size) {
      throw truncated(reference, await readRange(contents, 0, HEAD_BYTES), contents.size);
    }
    const left = constants?.has(tensor) && leaveInStore(reference, contents);
    if (left) stored.set(tensor, left);
    else attach({ ...reference, offset: 0 }, await readRange(contents, offset, length));
    await pause();
  }
  throwIfAborted(signal);
  return borrowing(() => convertModel(proto, sizeOf(file.contents), stored));
}

/** `checkRoom` is given the size of the weights before any file of them is downloaded. */
export async function openModel(
  source: ModelSource,
  options: LoadOptions,
  checkRoom: (bytes: number) => Promise<void>,
): Promise<StreamedModel> {
  checkOptions(options);
  const files = new ModelFiles(options);
  try {
    return handleOf(await load(source, files, options, checkRoom), files);
  } catch (error) {
    files.close();
    throw asLoadError(error);
  }
}

/** Apart from `openModel`, so that a session, which holds `close`, does not hold the source. */
function handleOf(graph: Model, files: ModelFiles): StreamedModel {
  return { graph, finish: files.finish.bind(files), close: files.close.bind(files) };
}
