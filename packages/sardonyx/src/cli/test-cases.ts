// The ONNX test layout: model.onnx, test_data_set_N/{input,output}_I.pb, and perhaps a data.json of
// tolerances.

import { realpath } from "node:fs/promises";
import { join } from "node:path";
import type { HostValue, ValueInfo } from "@sardonyx/core";
import type { Tolerance } from "@sardonyx/core/diff";
import { decodeValue } from "@sardonyx/onnx-loader";
import { LosslessNumber } from "lossless-json";
import { invalid } from "../invalid.ts";
import { decodeText, listFolder, parseFile } from "./files.ts";
import { plural } from "./format.ts";
import { isObject, parseJson } from "./json.ts";

export interface TestCase {
  readonly folder: string;
  /** These three are names in the folder. */
  readonly model: string;
  readonly dataSets: readonly string[];
  readonly settings: string | undefined;
}

/** The cases in a folder and below it. */
export async function findCases(folder: string, visited = new Set<string>()): Promise<TestCase[]> {
  const { files, folders } = await listFolder(folder);
  const realPath = await realpath(folder);
  if (visited.has(realPath)) return [];
  visited.add(realPath);

  const dataSets = folders.filter((name) => /^test_data_set_\d+$/.test(name));
  const models = files.filter((name) => name.endsWith(".onnx"));
  // The ONNX Model Zoo names each model file after its model.
  const model = models.length === 1 && dataSets.length > 0 ? models[0] : "model.onnx";
  if (files.includes(model) || dataSets.length > 0) {
    return [{ folder, model, dataSets, settings: files.find((name) => name === "data.json") }];
  }
  const cases: TestCase[] = [];
  for (const name of folders) cases.push(...(await findCases(join(folder, name), visited)));
  return cases;
}

function parseTolerance(bytes: Uint8Array): Tolerance {
  const json = parseJson(decodeText(bytes));
  if (!isObject(json)) throw invalid('It must be an object, such as {"rtol": 0.001}.');
  const names = ["rtol", "atol", "scale"].filter((name) => name in json);
  return Object.fromEntries(
    names.map((name) => {
      const value = json[name] instanceof LosslessNumber ? Number(json[name].value) : Number.NaN;
      if (!(value >= 0)) throw invalid(`"${name}" must be a number from 0 up.`);
      return [name, value];
    }),
  );
}

export async function readTolerance({ folder, settings }: TestCase): Promise<Tolerance> {
  return settings ? parseFile(join(folder, settings), parseTolerance) : {};
}

/** Reads a data set's inputs or outputs, which are numbered in the model's order. */
export async function readValues(
  dataSet: string,
  kind: "input" | "output",
  infos: readonly ValueInfo[],
): Promise<Record<string, HostValue>> {
  const { files } = await listFolder(dataSet);
  const count = files.filter((name) => new RegExp(`^${kind}_\\d+\\.pb$`).test(name)).length;
  if (count > infos.length) {
    throw invalid(`It has ${plural(count, kind)}, but the model has ${infos.length}.`);
  }
  const entries: [string, HostValue][] = [];
  for (const [index, { name, type = "float32" }] of infos.entries()) {
    const file = `${kind}_${index}.pb`;
    if (kind === "input" && type.startsWith("optional") && !files.includes(file)) continue;
    entries.push([name, await parseFile(join(dataSet, file), (bytes) => decodeValue(bytes, type))]);
  }
  return Object.fromEntries(entries);
}
