// A tensor's elements as the "data" of a JSON message.

import { type DataType, Tensor } from "@sardonyx/core";
import {
  cast,
  DATA_TYPES,
  type Dims,
  type Element,
  elementsOf,
  fromElements,
  generate,
  isBigInteger,
  isFloat,
  newElements,
  sizeOf,
} from "@sardonyx/core/plugin";
import { badRequest } from "../refusal.ts";
import type { Envelope } from "./envelope.ts";
import { describeJson } from "./json.ts";
import { flatten, valuesOf, wrongCount } from "./json-list.ts";
import { type Port, titleOf } from "./signature.ts";

/** Undefined for an item that the type cannot hold. */
type Reader = (item: unknown) => Element | undefined;

const VALUES_PER_PIECE = 2 ** 12;
const INTEGER = /^-?\d{1,20}$/;
const NON_FINITE = /^(NaN|-?Infinity)$/;

function readFloat(item: unknown): number | undefined {
  if (typeof item === "number") return item;
  return typeof item === "string" && (NON_FINITE.test(item) || INTEGER.test(item))
    ? Number(item)
    : undefined;
}

function readBoolean(item: unknown): number | undefined {
  return typeof item === "boolean" || item === 0 || item === 1 ? Number(item) : undefined;
}

function integerReader(type: DataType): Reader {
  const { bits, kind } = DATA_TYPES[type];
  const [least, beyond] =
    kind === "signed" ? [-(2 ** (bits - 1)), 2 ** (bits - 1)] : [0, 2 ** bits];
  const store = isBigInteger(type) ? BigInt : Number;
  return (item) => {
    let value: number | bigint;
    // A number beyond the safe ones was written as a fraction or a power, and the parser may have
    // rounded it.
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

/** `first` is the index of the first item in its tensor. */
function readItems(items: readonly unknown[], first: number, port: Port): Tensor {
  const { type, datatype } = port;
  const read = readerOf(type);
  const isNarrow = isFloat(type) && DATA_TYPES[type].bits < 32;
  const tensor = generate(isNarrow ? "float64" : type, [items.length], (index) => {
    const element = read(items[index]);
    if (element !== undefined) return element;
    const advice = isBigInteger(type)
      ? " Write a whole number in plain digits, within its range."
      : "";
    const problem = `is ${describeJson(items[index])}, which is not a valid ${datatype}`;
    throw badRequest(`Element ${first + index} of ${titleOf(port, false)} ${problem}.${advice}`);
  });
  return cast(tensor, type);
}

export async function readJsonData(
  data: unknown,
  { lists }: Envelope,
  shape: Dims,
  port: Port,
): Promise<Tensor> {
  const { type } = port;
  if (!Array.isArray(data) && sizeOf(shape) !== 1) throw wrongCount(port, shape, 1);
  const pieces = Array.isArray(data)
    ? valuesOf(await flatten(lists[data[0]], shape, port), isBigInteger(type))
    : [[data]];
  const elements = newElements(type, sizeOf(shape));
  let filled = 0;
  for await (const items of pieces) {
    const piece = elementsOf(readItems(items, filled, port));
    for (let index = 0; index < piece.length; index++) elements[filled++] = piece[index];
  }
  return fromElements(type, elements, shape);
}

function isSpecial(value: number): boolean {
  return !Number.isFinite(value) || Object.is(value, -0);
}

/**
 * JSON has no NaN or infinities, and strict parsers refuse them bare. `join` would drop the sign of
 * a zero.
 */
function spell(value: number): string | number {
  if (!isSpecial(value)) return value;
  return value === 0 ? "-0.0" : `"${value}"`;
}

function writeValues(tensor: Tensor): string {
  const { type, data } = tensor;
  if (type === "string") return JSON.stringify(data).slice(1, -1);
  if (type === "bool") return Array.from(data as Uint8Array, Boolean).join();
  if (!isFloat(type)) return data.join();
  const values = (type === "float64" ? data : cast(tensor, "float32").data) as Float32Array;
  return values.some(isSpecial) ? Array.from(values, spell).join() : values.join();
}

export function* writeJsonData({ type, data, size }: Tensor): Generator<string> {
  yield "[";
  for (let start = 0; start < size; start += VALUES_PER_PIECE) {
    if (start > 0) yield ",";
    yield writeValues(new Tensor(type, data.slice(start, start + VALUES_PER_PIECE)));
  }
  yield "]";
}
