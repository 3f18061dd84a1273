// A tensor's elements as the "data" of a JSON message.

import type { DataType, Tensor } from "@sardonyx/core";
import {
  cast,
  DATA_TYPES,
  type Dims,
  type Element,
  formatDims,
  generate,
  isBigInteger,
  isFloat,
  quote,
  sizeOf,
} from "@sardonyx/core/plugin";
import { badRequest } from "../refusal.ts";
import { describeJson } from "./json.ts";
import type { Port } from "./signature.ts";

/** Undefined for an item that the type cannot hold. */
type Reader = (item: unknown) => Element | undefined;

const INTEGER = /^-?\d{1,20}$/;
const NON_FINITE = /^(NaN|-?Infinity)$/;

function readFloat(item: unknown): number | undefined {
  if (typeof item === "number") return item;
  return typeof item === "string" && (NON_FINITE.test(item) || INTEGER.test(item)) ? Number(item) : undefined;
}

function readBoolean(item: unknown): number | undefined {
  return typeof item === "boolean" || item === 0 || item === 1 ? Number(item) : undefined;
}

function integerReader(type: DataType): Reader {
  const { bits, kind } = DATA_TYPES[type];
  const [least, beyond] = kind === "signed" ? [-(2 ** (bits - 1)), 2 ** (bits - 1)] : [0, 2 ** bits];
  const store = isBigInteger(type) ? BigInt : Number;
  return (item) => {
    let value: number | bigint;
    // A number beyond the safe ones was written as a fraction or a power, and the parser may have rounded it.
    if (Number.isSafeInteger(item)) value = item as number;
    else if (typeof item === "string" && INTEGER.test(item)) value = BigInt(item);
    else return undefined;
    return value >= least && value < beyond ? store(value) : undefined;
  };
}

function readerOf(type: DataType): Reader {
  if (type === "string") return (item) => (typeof item === "string" ? item : undefined);
  if (type === "bool") return readBoolean;
  return isFloat(type) ? readFloat : integerReader(type);
}

/** Data is either flat, or nested as the shape says. */
function flatten(data: unknown, shape: Dims, name: string): unknown[] {
  if (!Array.isArray(data)) return [data];
  if (!Array.isArray(data[0])) return data;
  let items: unknown[] = [data];
  for (const [axis, size] of shape.entries()) {
    const odd = items.find((item) => !Array.isArray(item) || item.length !== size);
    if (odd !== undefined) {
      const problem = `has shape ${formatDims(shape)}, but on axis ${axis} its data has ${describeJson(odd)}`;
      throw badRequest(`Input ${quote(name)} ${problem}.`);
    }
    items = items.flat();
  }
  return items;
}

export function readJsonData(data: unknown, shape: Dims, { name, type, datatype }: Port): Tensor {
  const items = flatten(data, shape, name);
  // Nothing is allocated on the word of the shape alone.
  if (items.length !== sizeOf(shape)) {
    const problem = `has shape ${formatDims(shape)}, which needs ${sizeOf(shape)} elements`;
    throw badRequest(`Input ${quote(name)} ${problem}, but its data has ${items.length}.`);
  }
  const read = readerOf(type);
  const isNarrow = isFloat(type) && DATA_TYPES[type].bits < 32;
  const tensor = generate(isNarrow ? "float64" : type, shape, (index) => {
    const element = read(items[index]);
    if (element !== undefined) return element;
    const advice = isBigInteger(type) ? " Write a whole number in plain digits, within its range." : "";
    const problem = `is ${describeJson(items[index])}, which is not a valid ${datatype}`;
    throw badRequest(`Element ${index} of input ${quote(name)} ${problem}.${advice}`);
  });
  return cast(tensor, type);
}

function isSpecial(value: number): boolean {
  return !Number.isFinite(value) || Object.is(value, -0);
}

/** JSON has no NaN or infinities, and strict parsers refuse them bare. `join` would drop the sign of a zero. */
function spell(value: number): string | number {
  if (!isSpecial(value)) return value;
  return value === 0 ? "-0.0" : `"${value}"`;
}

export function writeJsonData(tensor: Tensor): string {
  const { type, data } = tensor;
  if (type === "string") return JSON.stringify(data);
  if (type === "bool") return JSON.stringify(Array.from(data as Uint8Array, Boolean));
  if (!isFloat(type)) return `[${data.join()}]`;
  const values = (type === "float64" ? data : cast(tensor, "float32").data) as Float32Array;
  return `[${values.some(isSpecial) ? Array.from(values, spell).join() : values.join()}]`;
}
