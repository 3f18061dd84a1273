// Reads cases in the ONNX test layout, and checks results against them.

import { existsSync, readFileSync } from "node:fs";
import { Tensor } from "@sardonyx/core";
import { compareValues } from "@sardonyx/core/diff";
import { decodeTensor } from "@sardonyx/onnx-loader";
import { type Contender, feedsOf, type Value, type Values } from "./runtimes.ts";

export function readValues(folder: string, kind: "input" | "output", dataSet = 0): Value[] {
  const values: Value[] = [];
  const nextPath = () => `${folder}/test_data_set_${dataSet}/${kind}_${values.length}.pb`;
  while (existsSync(nextPath())) values.push(decodeTensor(readFileSync(nextPath())) as Value);
  if (values.length === 0) throw new Error(`${nextPath()} is missing`);
  return values;
}

/** The tolerance and, for a kernel's model, the arithmetic operations of one run. */
export function readFacts(folder: string): { scale: number; operations?: number } {
  return JSON.parse(readFileSync(`${folder}/data.json`, "utf8"));
}

export function readFeeds(contender: Contender, folder: string, dataSet = 0): Values {
  return feedsOf(contender, readValues(folder, "input", dataSet));
}

/** Throws unless the outputs are the reference's. */
export function checkOutputs(
  contender: Contender,
  outputs: Values,
  folder: string,
  dataSet = 0,
): void {
  const toTensor = ({ type, data, dims }: Value) => new Tensor(type, data, dims);
  for (const [index, expected] of readValues(folder, "output", dataSet).entries()) {
    const name = contender.outputNames[index];
    const difference = compareValues(
      toTensor(outputs[name]),
      toTensor(expected),
      readFacts(folder),
    )?.message;
    if (difference) throw new Error(`wrong output ${name} in data set ${dataSet}: ${difference}`);
  }
}

export async function runAndCheck(
  contender: Contender,
  folder: string,
  dataSet = 0,
): Promise<void> {
  checkOutputs(
    contender,
    await contender.run(readFeeds(contender, folder, dataSet)),
    folder,
    dataSet,
  );
}
