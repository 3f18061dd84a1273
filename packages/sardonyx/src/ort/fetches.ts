// Which outputs a run is asked for, and where they go.

import { Tensor as CoreTensor, type HostValue, type TensorLike } from "@sardonyx/core";
import { bytesOf, describeType, quote, sameDims } from "@sardonyx/core/plugin";
import { invalid } from "../invalid.ts";
import { Tensor } from "./tensor.ts";

export type Fetches = readonly string[] | Readonly<Record<string, Tensor | null>>;

/** By output name: the tensor to fill, or null for a new one. */
export type Targets = ReadonlyMap<string, Tensor | null>;

/** A tensor that onnxruntime-common made counts too. */
function isTensor(value: unknown): value is Tensor {
  return Array.isArray((value as Partial<TensorLike> | null | undefined)?.dims);
}

function readNames(names: readonly unknown[], outputNames: readonly string[]): Targets {
  if (names.length === 0) throw new TypeError("'fetches' cannot be an empty array.");
  const targets = new Map<string, null>();
  for (const name of names) {
    if (typeof name !== "string") {
      throw new TypeError("'fetches' must be an array of names, or an object.");
    }
    if (!outputNames.includes(name)) {
      throw new RangeError(
        `There is no output ${quote(name)}. The outputs are ${outputNames.map(quote).join(", ")}.`,
      );
    }
    targets.set(name, null);
  }
  return targets;
}

/**
 * Reads the second argument of `run`. The result is undefined if that is not fetches, but options.
 */
export function readFetches(
  argument: unknown,
  outputNames: readonly string[],
): Targets | undefined {
  if (argument === undefined) return undefined;
  if (Array.isArray(argument)) return readNames(argument, outputNames);
  if (typeof argument !== "object" || argument === null || isTensor(argument)) {
    throw new TypeError("The second argument of run must be 'fetches' or 'options'.");
  }
  const fetched = Object.entries(argument).filter(
    ([name, value]) => outputNames.includes(name) && (value === null || isTensor(value)),
  );
  return fetched.length > 0 ? new Map(fetched) : undefined;
}

function wrap(value: HostValue): unknown {
  if (value instanceof CoreTensor) return new Tensor(value.type, value.data, value.dims);
  return Array.isArray(value) ? value.map(wrap) : value;
}

function fill(target: Tensor, name: string, value: HostValue): Tensor {
  if (
    !(value instanceof CoreTensor) ||
    value.type !== target.type ||
    !sameDims(value.dims, target.dims)
  ) {
    const actual = value instanceof CoreTensor ? describeType(value) : "no tensor";
    throw invalid(
      `Output ${quote(name)} is ${actual}, but the tensor in 'fetches' is ${describeType(target)}.`,
    );
  }
  if (value.type === "string") Object.assign(target.data, value.data);
  else bytesOf(new CoreTensor(target.type, target.data, target.dims)).set(bytesOf(value));
  return target;
}

export function deliver(name: string, value: HostValue, targets: Targets | undefined): Tensor {
  const target = targets?.get(name);
  return target ? fill(target, name, value) : (wrap(value) as Tensor);
}
