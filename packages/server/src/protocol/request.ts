// Turns the body of an inference request into tensors, or says what is wrong with it.

import { Tensor } from "@sardonyx/core";
import { byteLengthOf, type Dims, formatDims, isBigInteger, MAX_RANK, quote, sizeOf } from "@sardonyx/core/plugin";
import { badRequest } from "../refusal.ts";
import { decodeStrings, readBinaryData } from "./binary-data.ts";
import { describeJson, isObject, type JsonObject, parseJson } from "./json.ts";
import { readJsonData } from "./json-data.ts";
import type { Port, Signature } from "./signature.ts";

interface WantedOutput {
  readonly port: Port;
  readonly isBinary: boolean;
}

export interface InferenceRequest {
  readonly id?: string;
  readonly feeds: ReadonlyMap<string, Tensor>;
  readonly outputs: readonly WantedOutput[];
}

/** Triton's extensions that change what a tensor means, so that passing over them would give a wrong answer. */
const UNSUPPORTED_PARAMETERS = ["classification", "shared_memory_region"];

function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

function parametersOf({ parameters }: JsonObject): JsonObject {
  if (parameters === undefined || parameters === null) return {};
  if (!isObject(parameters)) throw badRequest(`"parameters" must be an object, but is ${describeJson(parameters)}.`);
  const unsupported = UNSUPPORTED_PARAMETERS.find((name) => parameters[name]);
  if (unsupported) throw badRequest(`The parameter "${unsupported}" belongs to an extension that this server lacks.`);
  return parameters;
}

function readSwitch(owner: JsonObject, parameter: string, otherwise: boolean): boolean {
  const value = parametersOf(owner)[parameter] ?? otherwise;
  if (typeof value === "boolean") return value;
  throw badRequest(`The parameter "${parameter}" must be true or false, but is ${describeJson(value)}.`);
}

/** Pairs each entry of "inputs" or "outputs" with the model's of that name. */
function matchPorts(list: unknown, kind: string, ports: ReadonlyMap<string, Port>): Map<Port, JsonObject> {
  if (!Array.isArray(list)) throw badRequest(`"${kind}s" must be a list, but is ${describeJson(list)}.`);
  const matched = new Map<Port, JsonObject>();
  for (const entry of list) {
    const name = isObject(entry) && entry.name;
    if (typeof name !== "string") throw badRequest(`Each ${kind} must be an object with a "name".`);
    const port = ports.get(name);
    if (!port) {
      throw badRequest(`There is no ${kind} ${quote(name)}. The model has ${[...ports.keys()].map(quote).join(", ")}.`);
    }
    if (matched.has(port)) throw badRequest(`The ${kind} ${quote(name)} is listed twice.`);
    matched.set(port, entry);
  }
  return matched;
}

function checkHeading({ datatype, shape }: JsonObject, port: Port): Dims {
  if (datatype !== port.datatype) {
    const problem = `must be "${port.datatype}", but is ${describeJson(datatype)}`;
    throw badRequest(`The datatype of input ${quote(port.name)} ${problem}.`);
  }
  if (Array.isArray(shape) && shape.length <= MAX_RANK && shape.every(isCount)) return shape;
  throw badRequest(`The shape of input ${quote(port.name)} must be a list of up to ${MAX_RANK} sizes from 0 up.`);
}

function readFeeds(list: unknown, binary: Uint8Array, ports: Signature["inputs"]): Map<string, Tensor> {
  const feeds = new Map<string, Tensor>();
  let offset = 0;
  for (const [port, input] of matchPorts(list, "input", ports)) {
    const shape = checkHeading(input, port);
    const data = input.data ?? undefined;
    const size = parametersOf(input).binary_data_size;
    if ((data === undefined) === (size === undefined)) {
      throw badRequest(`Input ${quote(port.name)} needs either "data" or the parameter "binary_data_size".`);
    }
    if (data !== undefined) {
      feeds.set(port.name, readJsonData(data, shape, port));
    } else if (isCount(size) && offset + size <= binary.length) {
      feeds.set(port.name, readBinaryData(binary.subarray(offset, offset + size), shape, port));
      offset += size;
    } else {
      const problem = `is ${describeJson(size)}, but ${binary.length - offset} bytes are left in the body`;
      throw badRequest(`The binary_data_size of input ${quote(port.name)} ${problem}.`);
    }
  }
  if (offset < binary.length)
    throw badRequest(`The body ends in ${binary.length - offset} bytes that no input claims.`);
  return feeds;
}

function allOutputs({ outputs }: Signature, isBinary: boolean): WantedOutput[] {
  return [...outputs.values()].map((port) => ({ port, isBinary }));
}

function readWanted(request: JsonObject, signature: Signature): WantedOutput[] {
  const isBinary = readSwitch(request, "binary_data_output", false);
  const named = matchPorts(request.outputs ?? [], "output", signature.outputs);
  if (named.size === 0) return allOutputs(signature, isBinary);
  return [...named].map(([port, output]) => ({ port, isBinary: readSwitch(output, "binary_data", isBinary) }));
}

/** A body with no JSON is the data of the model's only input, and its length settles the one size that may vary. */
function readRawFeed(body: Uint8Array, { inputs }: Signature): Map<string, Tensor> {
  const [port] = inputs.values();
  if (inputs.size !== 1 || port.shape.filter((size) => size < 0).length > 1) {
    throw badRequest("A body without JSON needs a model with one input, in which at most one size varies.");
  }
  const { name, type } = port;
  const smallest = port.shape.map(Math.abs);
  if (type === "string" && sizeOf(smallest) === 1) {
    return new Map([[name, new Tensor(type, decodeStrings([body], name), smallest)]]);
  }
  const varying = body.length / byteLengthOf(type, sizeOf(smallest));
  if (!isCount(varying)) throw badRequest(`${body.length} bytes do not fill the shape ${formatDims(port.shape)}.`);
  const shape = port.shape.map((size) => (size < 0 ? varying : size));
  return new Map([[name, readBinaryData(body, shape, port)]]);
}

function readJsonLength(header: string | null, body: Uint8Array): number {
  if (header === null) return body.length;
  if (/^\d+$/.test(header) && Number(header) <= body.length) return Number(header);
  throw badRequest(`Inference-Header-Content-Length is ${quote(header)}, but the body has ${body.length} bytes.`);
}

export function readRequest(body: Uint8Array, lengthHeader: string | null, signature: Signature): InferenceRequest {
  if (lengthHeader === "0") return { feeds: readRawFeed(body, signature), outputs: allOutputs(signature, true) };
  const jsonLength = readJsonLength(lengthHeader, body);
  const hasLongIntegers = [...signature.inputs.values()].some(({ type }) => isBigInteger(type));
  const request = parseJson(body.subarray(0, jsonLength), hasLongIntegers);
  if (!isObject(request)) throw badRequest(`The request must be an object, but is ${describeJson(request)}.`);
  const id = request.id ?? undefined;
  if (id !== undefined && typeof id !== "string")
    throw badRequest(`"id" must be a string, but is ${describeJson(id)}.`);
  const outputs = readWanted(request, signature);
  return { id, feeds: readFeeds(request.inputs, body.subarray(jsonLength), signature.inputs), outputs };
}
