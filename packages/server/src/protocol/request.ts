// Turns the body of an inference request, or of its answer, into tensors, or says what is wrong
// with it.

import { Tensor } from "@sardonyx/core";
import {
  byteLengthOf,
  type Dims,
  formatDims,
  isBigInteger,
  MAX_RANK,
  quote,
  sizeOf,
} from "@sardonyx/core/plugin";
import { badRequest } from "../refusal.ts";
import { decodeString, readBinaryData } from "./binary-data.ts";
import { type Envelope, openEnvelope } from "./envelope.ts";
import { describeJson, isObject, type JsonObject } from "./json.ts";
import { readJsonData } from "./json-data.ts";
import { type Port, readPorts, type Signature, titleOf } from "./signature.ts";

interface WantedOutput {
  readonly port: Port;
  readonly isBinary: boolean;
}

interface Message extends Envelope {
  readonly json: JsonObject;
  /** What follows the JSON. */
  readonly binary: Uint8Array;
}

export interface InferenceRequest {
  readonly id?: string;
  readonly feeds: ReadonlyMap<string, Tensor>;
  readonly outputs: readonly WantedOutput[];
}

/**
 * Triton's extensions that change what a tensor means, so that passing over them would give a wrong
 * answer.
 */
const UNSUPPORTED_PARAMETERS = ["classification", "shared_memory_region"];

function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

function parametersOf({ parameters }: JsonObject): JsonObject {
  if (parameters === undefined || parameters === null) return {};
  if (!isObject(parameters)) {
    throw badRequest(`"parameters" must be an object, but is ${describeJson(parameters)}.`);
  }
  const unsupported = UNSUPPORTED_PARAMETERS.find((name) => parameters[name]);
  if (unsupported) {
    throw badRequest(
      `The parameter "${unsupported}" belongs to an extension that this server lacks.`,
    );
  }
  return parameters;
}

function readSwitch(owner: JsonObject, parameter: string, otherwise: boolean): boolean {
  const value = parametersOf(owner)[parameter] ?? otherwise;
  if (typeof value === "boolean") return value;
  throw badRequest(
    `The parameter "${parameter}" must be true or false, but is ${describeJson(value)}.`,
  );
}

/** Pairs each entry of "inputs" or "outputs" with the model's of that name. */
function matchPorts(
  list: unknown,
  kind: string,
  ports: ReadonlyMap<string, Port>,
): Map<Port, JsonObject> {
  if (!Array.isArray(list)) {
    throw badRequest(`"${kind}s" must be a list, but is ${describeJson(list)}.`);
  }
  const matched = new Map<Port, JsonObject>();
  for (const entry of list) {
    const name = isObject(entry) && entry.name;
    if (typeof name !== "string") throw badRequest(`Each ${kind} must be an object with a "name".`);
    const port = ports.get(name);
    if (!port) {
      throw badRequest(
        `There is no ${kind} ${quote(name)}. The model has ${[...ports.keys()].map(quote).join(", ")}.`,
      );
    }
    if (matched.has(port)) throw badRequest(`The ${kind} ${quote(name)} is listed twice.`);
    matched.set(port, entry);
  }
  return matched;
}

function checkHeading({ datatype, shape }: JsonObject, port: Port): Dims {
  if (datatype !== port.datatype) {
    const problem = `must be "${port.datatype}", but is ${describeJson(datatype)}`;
    throw badRequest(`The datatype of ${titleOf(port, false)} ${problem}.`);
  }
  if (Array.isArray(shape) && shape.length <= MAX_RANK && shape.every(isCount)) return shape;
  throw badRequest(
    `The shape of ${titleOf(port, false)} must be a list of up to ${MAX_RANK} sizes from 0 up.`,
  );
}

async function readTensors(
  message: Message,
  kind: Port["kind"],
  ports: ReadonlyMap<string, Port>,
): Promise<Map<string, Tensor>> {
  const { json, binary } = message;
  const tensors = new Map<string, Tensor>();
  let offset = 0;
  for (const [port, entry] of matchPorts(json[`${kind}s`], kind, ports)) {
    const shape = checkHeading(entry, port);
    const data = entry.data ?? undefined;
    const size = parametersOf(entry).binary_data_size;
    if ((data === undefined) === (size === undefined)) {
      throw badRequest(`${titleOf(port)} needs either "data" or the parameter "binary_data_size".`);
    }
    if (data !== undefined) {
      tensors.set(port.name, await readJsonData(data, message, shape, port));
    } else if (isCount(size) && offset + size <= binary.length) {
      tensors.set(
        port.name,
        await readBinaryData(binary.subarray(offset, offset + size), shape, port),
      );
      offset += size;
    } else {
      const problem = `is ${describeJson(size)}, but ${binary.length - offset} bytes are left in the body`;
      throw badRequest(`The binary_data_size of ${titleOf(port, false)} ${problem}.`);
    }
  }
  if (offset < binary.length) {
    throw badRequest(`The body ends in ${binary.length - offset} bytes that no ${kind} claims.`);
  }
  return tensors;
}

function allOutputs({ outputs }: Signature, isBinary: boolean): WantedOutput[] {
  return [...outputs.values()].map((port) => ({ port, isBinary }));
}

function readWanted(request: JsonObject, signature: Signature): WantedOutput[] {
  const isBinary = readSwitch(request, "binary_data_output", false);
  const named = matchPorts(request.outputs ?? [], "output", signature.outputs);
  if (named.size === 0) return allOutputs(signature, isBinary);
  return [...named].map(([port, output]) => ({
    port,
    isBinary: readSwitch(output, "binary_data", isBinary),
  }));
}

/**
 * A body with no JSON is the data of the model's only input, and its length settles the one size
 * that may vary.
 */
async function readRawFeed(body: Uint8Array, { inputs }: Signature): Promise<Map<string, Tensor>> {
  const [port] = inputs.values();
  if (inputs.size !== 1 || port.shape.filter((size) => size < 0).length > 1) {
    throw badRequest(
      "A body without JSON needs a model with one input, in which at most one size varies.",
    );
  }
  const { name, type } = port;
  const smallest = port.shape.map(Math.abs);
  if (type === "string" && sizeOf(smallest) === 1) {
    return new Map([[name, new Tensor(type, [decodeString(body, 0, port)], smallest)]]);
  }
  const varying = body.length / byteLengthOf(type, sizeOf(smallest));
  if (!isCount(varying)) {
    throw badRequest(`${body.length} bytes do not fill the shape ${formatDims(port.shape)}.`);
  }
  const shape = port.shape.map((size) => (size < 0 ? varying : size));
  return new Map([[name, await readBinaryData(body, shape, port)]]);
}

function readJsonLength(header: string | null, body: Uint8Array): number {
  if (header === null) return body.length;
  if (/^\d+$/.test(header) && Number(header) <= body.length) return Number(header);
  throw badRequest(
    `Inference-Header-Content-Length is ${quote(header)}, but the body has ${body.length} bytes.`,
  );
}

async function openMessage(
  body: Uint8Array,
  lengthHeader: string | null,
  hasLongIntegers: boolean,
): Promise<Message> {
  const jsonLength = readJsonLength(lengthHeader, body);
  const { json, lists } = await openEnvelope(body.subarray(0, jsonLength), hasLongIntegers);
  if (!isObject(json)) {
    throw badRequest(`The JSON must be an object, but is ${describeJson(json)}.`);
  }
  return { json, lists, binary: body.subarray(jsonLength) };
}

export async function readRequest(
  body: Uint8Array,
  lengthHeader: string | null,
  signature: Signature,
): Promise<InferenceRequest> {
  if (lengthHeader === "0") {
    return { feeds: await readRawFeed(body, signature), outputs: allOutputs(signature, true) };
  }
  const hasLongIntegers = [...signature.inputs.values()].some(({ type }) => isBigInteger(type));
  const message = await openMessage(body, lengthHeader, hasLongIntegers);
  const id = message.json.id ?? undefined;
  if (id !== undefined && typeof id !== "string") {
    throw badRequest(`"id" must be a string, but is ${describeJson(id)}.`);
  }
  const outputs = readWanted(message.json, signature);
  return { id, feeds: await readTensors(message, "input", signature.inputs), outputs };
}

/** An answer is taken at its own word, since a server's metadata need not list its outputs. */
export async function readOutputs(
  body: Uint8Array,
  lengthHeader: string | null,
): Promise<Map<string, Tensor>> {
  const message = await openMessage(body, lengthHeader, true);
  return readTensors(message, "output", readPorts(message.json.outputs, "output"));
}
