import { join } from "node:path";
import { type HostValue, Tensor } from "@sardonyx/core";
import { describeType, quote, valuesOf } from "@sardonyx/core/plugin";
import { invalid } from "../invalid.ts";
import { writeBytes } from "./files.ts";
import { formatElement, plural } from "./format.ts";
import { encodeNpy } from "./npy.ts";

/** What a map may hold, besides the values of a graph. */
type Item = HostValue | number | bigint | string;

const MOST_PRINTED = 10;
const LONGEST_FILE_STEM = 100;

function abridge(count: number, item: (index: number) => string): string {
  const shown = Array.from({ length: Math.min(count, MOST_PRINTED) }, (_, index) => item(index));
  return [...shown, ...(count > MOST_PRINTED ? ["..."] : [])].join(", ");
}

function statistics(tensor: Tensor): string {
  let [least, most, sum, count]: [number | bigint, number | bigint, number, number] = [
    Infinity,
    -Infinity,
    0,
    0,
  ];
  for (const value of valuesOf<number | bigint>(tensor)) {
    if (Number.isNaN(value)) continue;
    if (value < least) least = value;
    if (value > most) most = value;
    sum += Number(value);
    count++;
  }
  const figures = [
    `min ${formatElement(least)}`,
    `max ${formatElement(most)}`,
    `mean ${formatElement(sum / count)}`,
  ];
  return [
    ...(count > 0 ? figures : []),
    ...(count < tensor.size ? [`${tensor.size - count} NaN`] : []),
  ].join(", ");
}

function summariseTensor(name: string, tensor: Tensor): string[] {
  const values = valuesOf(tensor);
  const first = abridge(tensor.size, (index) =>
    formatElement(tensor.type === "bool" ? Boolean(values[index]) : values[index]),
  );
  const lines = [
    `${name}: ${describeType(tensor)}`,
    `  ${tensor.dims.length > 0 ? `[${first}]` : first}`,
  ];
  return tensor.size > MOST_PRINTED && tensor.type !== "string"
    ? [...lines, `  ${statistics(tensor)}`]
    : lines;
}

export function summarise(name: string, value: Item): string[] {
  if (value instanceof Tensor) return summariseTensor(name, value);
  if (value === null) return [`${name}: empty`];
  if (typeof value !== "object") return [`${name}: ${formatElement(value)}`];
  const items = [...value.entries()].slice(0, MOST_PRINTED);
  const [kind, size] = Array.isArray(value) ? ["sequence", value.length] : ["map", value.size];
  const lines = items.flatMap(([key, item]) => summarise(formatElement(key), item));
  if (size > items.length) lines.push("...");
  return [`${name}: ${kind} of ${plural(size, "item")}`, ...lines.map((line) => `  ${line}`)];
}

/** In the form that JSON inputs may take. */
export function toJson(value: Item): unknown {
  if (Array.isArray(value)) return value.map(toJson);
  if (value instanceof Map) {
    return Object.fromEntries([...value].map(([key, item]) => [key, toJson(item)]));
  }
  if (!(value instanceof Tensor)) return value;
  const data = [...valuesOf(value)];
  return {
    type: value.type,
    dims: value.dims,
    data: value.type === "bool" ? data.map(Boolean) : data,
  };
}

function tensorsIn(name: string, value: HostValue): [string, Tensor][] {
  if (value instanceof Map) {
    throw invalid(`Output ${quote(name)} is a map, which .npy cannot hold. Use --json.`);
  }
  if (Array.isArray(value)) {
    return value.flatMap((item, index) => tensorsIn(`${name}_${index}`, item));
  }
  return value ? [[name, value]] : [];
}

/**
 * A name that stays in its folder, is legal on Windows, and is not in `taken` even where case is
 * ignored.
 */
function fileNameFor(name: string, taken: Set<string>): string {
  const plain = name.replace(/[^\w.-]+/g, "_").replace(/^[._-]+/, "");
  const stem =
    plain.replace(/^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))/i, "_").slice(0, LONGEST_FILE_STEM) ||
    "output";
  let fileName = `${stem}.npy`;
  for (let copy = 2; taken.has(fileName.toLowerCase()); copy++) fileName = `${stem}-${copy}.npy`;
  taken.add(fileName.toLowerCase());
  return fileName;
}

/** Writes each tensor to a .npy file in the folder. */
export async function saveOutputs(
  outputs: Record<string, HostValue>,
  folder: string,
): Promise<{ output: string; path: string }[]> {
  const taken = new Set<string>();
  const saved = [];
  for (const [output, tensor] of Object.entries(outputs).flatMap(([name, value]) =>
    tensorsIn(name, value),
  )) {
    const path = join(folder, fileNameFor(output, taken));
    await writeBytes(path, encodeNpy(tensor));
    saved.push({ output, path });
  }
  return saved;
}
