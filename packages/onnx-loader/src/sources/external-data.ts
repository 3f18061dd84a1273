import { byteLengthOf, quote } from "@sardonyx/core/plugin";
import { invalid, loadFailed } from "../errors.ts";
import { onnx } from "../generated/onnx.js";
import { identifyMistake } from "../proto/mistakes.ts";
import { describeTensor, layoutOf } from "../proto/tensor.ts";
import { tensorsOf } from "../proto/walk.ts";
import type { ExternalFile, ModelSource } from "./options.ts";
import { chooseOrigin, readSource } from "./read.ts";
import type { Transfer } from "./transfer.ts";

export interface Reference {
  readonly tensor: onnx.TensorProto;
  readonly location: string;
  /** The same for all spellings of the location. */
  readonly key: string;
  readonly offset: number;
  readonly length: number;
  readonly source: ModelSource;
}

/** The tensors that are stored in other files. It checks every location, and reads none. */
export function findReferences(
  proto: onnx.ModelProto,
  modelUrl: URL | undefined,
  given: readonly ExternalFile[],
): Reference[] {
  const givenData = new Map(given.map(({ path, data }) => [normalise(path), data]));
  const external = tensorsOf(proto).filter(
    (tensor) => tensor.dataLocation === onnx.TensorProto.DataLocation.EXTERNAL,
  );
  const files = new Map<string, Pick<Reference, "key" | "source">>();
  const fileAt = (location: string) => {
    const key = normalise(location);
    return { key, source: givenData.get(key) ?? urlBeside(modelUrl, location) };
  };
  return external.map(parseReference).map((reference) => {
    const file = files.get(reference.location) ?? fileAt(reference.location);
    files.set(reference.location, file);
    return { ...reference, ...file };
  });
}

export function describeFile(location: string): string {
  return `external data file ${quote(location)}`;
}

/**
 * The error for a file of `size` bytes, which begins with `head`, and ends before a tensor does.
 */
export function truncated(
  { tensor, location, offset, length }: Reference,
  head: Uint8Array,
  size: number,
): Error {
  const cause = identifyMistake(head) ?? "truncated, or belongs to another model";
  const need = `needs bytes ${offset} to ${offset + length} of ${describeFile(location)}, which has ${size}`;
  return invalid(`${describeTensor(tensor)} ${need}. That file is ${cause}.`);
}

/** Gives a tensor its `rawData` from the bytes of its file. */
export function attach(reference: Reference, bytes: Uint8Array): void {
  const { tensor, offset, length } = reference;
  if (offset + length > bytes.length) throw truncated(reference, bytes, bytes.length);
  tensor.rawData = bytes.subarray(offset, offset + length);
  tensor.dataLocation = onnx.TensorProto.DataLocation.DEFAULT;
}

/** Gives every tensor that is stored in another file its `rawData`. Each file is read once. */
export async function attachExternalData(
  proto: onnx.ModelProto,
  modelUrl: URL | undefined,
  given: readonly ExternalFile[],
  transfer: Transfer,
): Promise<void> {
  chooseOrigin(given, transfer);
  const files = new Map<string, Uint8Array>();
  for (const reference of findReferences(proto, modelUrl, given)) {
    const { source, location, key } = reference;
    const bytes =
      files.get(key) ?? (await readSource(source, transfer, describeFile(location))).bytes;
    files.set(key, bytes);
    attach(reference, bytes);
  }
}

function parseReference(tensor: onnx.TensorProto): Omit<Reference, "key" | "source"> {
  const entries = new Map(tensor.externalData.map(({ key, value }) => [key, value]));
  const location = entries.get("location");
  if (!location) {
    throw invalid(`${describeTensor(tensor)} is stored externally, but has no location.`);
  }
  const [offset, length] = ["offset", "length"].map((key) => {
    const text = entries.get(key) ?? "0";
    if (/^\d{1,15}$/.test(text)) return Number(text);
    throw invalid(
      `${describeTensor(tensor)} has the external ${key} ${quote(text)}, which is not a count of bytes.`,
    );
  });
  const { type, size } = layoutOf(tensor);
  return { tensor, location, offset, length: length || byteLengthOf(type, size) };
}

/** Models that were saved on Windows have backslashes. */
export function normalise(location: string): string {
  return location
    .split(/[\\/]/)
    .filter((segment) => segment !== ".")
    .join("/");
}

/**
 * Only the name is the model's. Links are the user's own, and caches such as huggingface_hub's are
 * made of them.
 */
function leavesFolder(location: string): boolean {
  // Some servers decode a path twice, so what is encoded counts as if it were not.
  const plain = location.replace(/%(?:25)*([\da-f]{2})/gi, (_, hex) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
  return /^([\\/]|[a-z][a-z\d+.-]*:)|(^|[\\/])\.\. *([\\/]|$)/i.test(plain) || plain.includes("\0");
}

function urlBeside(modelUrl: URL | undefined, location: string): URL {
  if (leavesFolder(location)) {
    throw invalid(
      `External data location ${quote(location)} is refused: it leaves the model's folder.`,
    );
  }
  if (!modelUrl || !/^(https?|file):$/.test(modelUrl.protocol)) {
    const advice = `pass externalData: [{ path: ${quote(location)}, data }], or load the model by its path, or its URL and "headers"`;
    throw loadFailed(
      `The model keeps weights in the external data file ${quote(location)}: ${advice}.`,
    );
  }
  const path = normalise(location).split("/").map(encodeURIComponent).join("/");
  // The query may name a revision, or hold the token for the whole folder.
  return new URL(`./${path}${modelUrl.search}`, modelUrl);
}
