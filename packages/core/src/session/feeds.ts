import { messageOf, quote, SardonyxError } from "../errors.ts";
import { describeType } from "../graph/describe.ts";
import type { ValueInfo } from "../graph/graph.ts";
import { type DataType, isDataType, itemTypeOf, type ValueType } from "../tensor/data-types.ts";
import { type Dims, MAX_RANK } from "../tensor/dims.ts";
import { type HostValue, Tensor, type TensorLike } from "../tensor/tensor.ts";
import { DeviceTensor, type GpuBufferIfKnown } from "./device-tensor.ts";

export type Feed =
  TensorLike | readonly Feed[] | ReadonlyMap<string | number | bigint, unknown> | null;
export type Feeds = Readonly<Record<string, Feed | undefined>>;
/** A tensor whose elements lie at the start of an app's GPUBuffer, in row-major order. */
export interface GpuFeed {
  readonly type: DataType;
  readonly dims: Dims;
  readonly gpuBuffer: GpuBufferIfKnown;
}
/** Feeds among which may be outputs that an earlier run kept, and an app's buffers. */
export type DeviceFeeds = Readonly<Record<string, Feed | DeviceTensor | GpuFeed | undefined>>;
/** A feed that has been checked. */
export type Fed = HostValue | DeviceTensor;

function invalidFeed(message: string): SardonyxError {
  return new SardonyxError("INVALID_FEED", message);
}

function listInputs(inputs: readonly ValueInfo[]): string {
  if (inputs.length === 0) return "The model has no inputs.";
  return `The model takes ${inputs.map((input) => `${quote(input.name)} (${describeType(input)})`).join(", ")}.`;
}

function isTensorLike(value: unknown): value is TensorLike {
  const { type, dims } = (value ?? {}) as Partial<TensorLike>;
  return typeof type === "string" && Array.isArray(dims);
}

function describeGiven(value: unknown): string {
  if (isTensorLike(value)) return describeType(value);
  if (value === null || value === undefined) return String(value);
  const kind = typeof value === "object" ? (value.constructor?.name ?? "Object") : typeof value;
  return `${/^[AEIOaeio]/.test(kind) ? "an" : "a"} ${kind}`;
}

/**
 * Programs for onnxruntime feed a scalar as a list of one. It takes the declared form, as does the
 * reverse.
 */
function isOtherFormOfScalar(given: readonly number[], declared: readonly unknown[]): boolean {
  return declared.length === 0
    ? given.length === 1 && given[0] === 1
    : declared.length === 1 && given.length === 0;
}

function readTensor(given: unknown, input: ValueInfo, type: DataType): Tensor | DeviceTensor {
  const mismatch = (advice = "") =>
    invalidFeed(
      `Input ${quote(input.name)} must be ${describeType(input)}, but is ${describeGiven(given)}.${advice}`,
    );
  if (!isTensorLike(given)) throw mismatch(` Pass new Tensor("${type}", data, dims).`);
  if (given.dims.length > MAX_RANK) {
    throw invalidFeed(
      `Input ${quote(input.name)} has rank ${given.dims.length}. The limit is ${MAX_RANK}.`,
    );
  }
  if (given.type !== type) throw mismatch();
  // Inside a sequence, tensors are free to differ from the declared dims.
  const dims = input.type === type ? input.dims : undefined;
  const isKept = given instanceof DeviceTensor;
  if (isKept && input.type !== type && input.type !== `optional<${type}>`) {
    throw mismatch(" Download the DeviceTensors of a sequence first.");
  }
  const fedDims =
    dims && !isKept && isOtherFormOfScalar(given.dims, dims) ? dims.map(() => 1) : given.dims;
  const isWrongSize = (size: number | string, axis: number) =>
    typeof size === "number" && size !== fedDims[axis];
  if (dims && (dims.length !== fedDims.length || dims.some(isWrongSize))) throw mismatch();
  if (isKept) return given;
  try {
    // Made anew, so that a tensor of another library, or one whose dims were changed, is checked
    // too.
    return new Tensor(type, given.data as Float32Array, fedDims);
  } catch (error) {
    throw invalidFeed(`Input ${quote(input.name)} is not a valid tensor. ${messageOf(error)}`);
  }
}

function readMap(
  given: ReadonlyMap<unknown, unknown>,
  input: ValueInfo,
  type: ValueType,
): HostValue {
  const [keyType, valueType] = itemTypeOf(type).split(/,(.*)/);
  const read = (item: unknown, itemType: string) => {
    const isInteger = typeof item === "bigint" || Number.isInteger(item);
    if (itemType.includes("int") && isInteger) return BigInt(item as number);
    if (
      typeof item === (itemType === "string" ? "string" : "number") &&
      !itemType.includes("int")
    ) {
      return item;
    }
    throw invalidFeed(
      `Input ${quote(input.name)} must be ${type}, but holds ${describeGiven(item)}.`,
    );
  };
  return new Map(
    [...given].map(([key, value]) => [read(key, keyType), read(value, valueType)]),
  ) as HostValue;
}

function readValue(given: unknown, input: ValueInfo, type: ValueType): Fed {
  if (isDataType(type)) return readTensor(given, input, type);
  if (type.startsWith("optional")) {
    return given === null || given === undefined ? null : readValue(given, input, itemTypeOf(type));
  }
  if (type.startsWith("sequence") && Array.isArray(given)) {
    return given.map((item) => readValue(item, input, itemTypeOf(type)) as HostValue);
  }
  if (type.startsWith("map") && given instanceof Map) return readMap(given, input, type);
  const form = type.startsWith("map") ? "a Map" : "an array";
  throw invalidFeed(
    `Input ${quote(input.name)} is a ${type}, so it must be ${form}, not ${describeGiven(given)}.`,
  );
}

/**
 * Checks feeds against a model's `inputs`, which must be fed, and `feedable`, which has all that
 * may be by name.
 */
export function readFeeds(
  feeds: DeviceFeeds,
  inputs: readonly ValueInfo[],
  feedable: ReadonlyMap<string, ValueInfo>,
): Map<string, Fed> {
  const isCollection = typeof feeds === "object" && feeds !== null && Symbol.iterator in feeds;
  if (typeof feeds !== "object" || feeds === null || isCollection || isTensorLike(feeds)) {
    const example = `run({ ${inputs.map(({ name }) => `${quote(name)}: tensor`).join(", ")} })`;
    const given = isTensorLike(feeds) ? "a bare tensor" : describeGiven(feeds);
    throw invalidFeed(
      `Feeds must be an object of tensors by input name, as in ${example}, not ${given}.`,
    );
  }
  const values = new Map<string, Fed>();
  for (const [name, given] of Object.entries(feeds)) {
    if (given === undefined) continue;
    const input = feedable.get(name);
    if (!input) throw invalidFeed(`There is no input ${quote(name)}. ${listInputs(inputs)}`);
    values.set(name, readValue(given, input, input.type as ValueType));
  }
  for (const { name, type } of inputs) {
    if (values.has(name)) continue;
    if (!type?.startsWith("optional")) {
      throw invalidFeed(`Input ${quote(name)} is missing. ${listInputs(inputs)}`);
    }
    values.set(name, null);
  }
  return values;
}

/** For a fault that shows only inside the model: what was fed, beside what the model declares. */
export function describeFeeds(
  values: ReadonlyMap<string, Fed>,
  inputs: readonly ValueInfo[],
): string {
  const lines = inputs.map((input) => {
    const given = values.get(input.name);
    return `\n  Input ${quote(input.name)} is ${describeGiven(given)}, and the model expects ${describeType(input)}.`;
  });
  return lines.join("");
}
