import { type DataType, type HostValue, Tensor, type ValueType } from "@sardonyx/core";
import {
  DATA_TYPES,
  type Element,
  elementsOf,
  formatDims,
  generate,
  isBigInteger,
  isDataType,
  isFloat,
  positionOf,
  quote,
  sizeOf,
} from "@sardonyx/core/plugin";
import { isNumber, LosslessNumber, splitNumber } from "lossless-json";
import { invalid } from "../../invalid.ts";
import { isObject, type Json, type JsonObject } from "../json.ts";
import { convert, innerType } from "./convert.ts";

const MOST_INTEGER_DIGITS = 20;

function describe(json: Json): string {
  if (Array.isArray(json)) return `a list of ${json.length}`;
  if (isObject(json)) return "an object";
  return typeof json === "string" ? quote(json) : `${json}`;
}

/** Numbers may be in quotes, as NaN and the infinities are once parsed, and as int64 often is. */
function readNumeral(json: Json): string | undefined {
  if (json instanceof LosslessNumber) return json.value;
  if (typeof json === "boolean") return json ? "1" : "0";
  return typeof json === "string" && (isNumber(json) || /^(NaN|-?Infinity)$/.test(json))
    ? json
    : undefined;
}

/** Exact, also for spellings such as 2.0 and 1e18. */
function readInteger(numeral: string, type: DataType): bigint | undefined {
  if (!isNumber(numeral)) return undefined;
  const { sign, digits, exponent } = splitNumber(numeral);
  if (digits === "0") return 0n;
  if (exponent < digits.length - 1 || exponent >= MOST_INTEGER_DIGITS) return undefined;
  const value = BigInt(sign + digits.padEnd(exponent + 1, "0"));
  const { bits, kind } = DATA_TYPES[type];
  const wrapped =
    kind === "signed"
      ? BigInt.asIntN(bits, value)
      : BigInt.asUintN(kind === "bool" ? 1 : bits, value);
  return wrapped === value ? value : undefined;
}

function readElement(json: Json, type: DataType): Element | undefined {
  if (type === "string") return typeof json === "string" ? json : undefined;
  const numeral = readNumeral(json);
  if (numeral === undefined) return undefined;
  if (isFloat(type)) return Number(numeral);
  const integer = readInteger(numeral, type);
  return integer === undefined || isBigInteger(type) ? integer : Number(integer);
}

/** The first item at each depth gives the dims, and the others must agree. */
function flatten(json: Json): { items: Json[]; dims: number[] } {
  const dims: number[] = [];
  let items = [json];
  for (let first = items[0]; Array.isArray(first); first = items[0]) {
    const { length } = first;
    const odd = items.findIndex((item) => !Array.isArray(item) || item.length !== length);
    if (odd >= 0) {
      const problem = `item ${positionOf(odd, dims)} is ${describe(items[odd])}, but the first is ${describe(first)}`;
      throw invalid(`The lists are ragged: ${problem}.`);
    }
    dims.push(length);
    items = items.flat();
  }
  return { items, dims };
}

function readNested(json: Json, type: DataType): Tensor {
  const { items, dims } = flatten(json);
  const tensor = generate(isFloat(type) ? "float64" : type, dims, (index) => {
    const element = readElement(items[index], type);
    if (element !== undefined) return element;
    const subject = dims.length > 0 ? `Element ${positionOf(index, dims)}` : "The value";
    throw invalid(`${subject} is ${describe(items[index])}, which ${type} cannot hold.`);
  });
  return convert(tensor, type);
}

function readTensor(json: Json, type: DataType): Tensor {
  if (!isObject(json)) return readNested(json, type);
  if (json.data === undefined || !Array.isArray(json.dims)) {
    throw invalid(
      'A tensor must be nested lists, or an object such as {"dims": [1, 2], "data": [3, 4]}.',
    );
  }
  const dims = json.dims.map((size) => Number(readNumeral(size)));
  const flat = readNested(json.data, type);
  if (sizeOf(dims) === flat.size) return new Tensor(type, flat.data, dims);
  throw invalid(`"data" has ${flat.size} values, which does not match dims ${formatDims(dims)}.`);
}

function readMap(json: JsonObject, type: ValueType): HostValue {
  const [keyType, itemType] = innerType(type).split(/,(.*)/) as DataType[];
  const scalar = (item: Json, scalarType: DataType) =>
    elementsOf(readNested([item], scalarType))[0];
  const entries = Object.entries(json).map(
    ([key, item]) => [scalar(key, keyType), scalar(item, itemType)] as const,
  );
  return new Map(entries) as HostValue;
}

/** JSON says nothing of types, so it is read as the input's. */
export function valueFromJson(json: Json, type: ValueType): HostValue {
  if (isDataType(type)) return readTensor(json, type);
  if (type.startsWith("optional")) {
    return json === null ? null : valueFromJson(json, innerType(type));
  }
  const isSequence = type.startsWith("sequence");
  if (isSequence && Array.isArray(json)) {
    return json.map((item) => valueFromJson(item, innerType(type)));
  }
  if (!isSequence && isObject(json)) return readMap(json, type);
  throw invalid(`A ${type} must be ${isSequence ? "a list" : "an object"}, not ${describe(json)}.`);
}
