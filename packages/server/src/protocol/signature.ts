// A model's inputs and outputs, as far as the protocol can carry them.

import type { DataType, InferenceSession, ValueInfo } from "@sardonyx/core";
import { describeType, quote } from "@sardonyx/core/plugin";
import { invalid } from "../options.ts";
import { asTensorInfo } from "./class-scores.ts";

/** The protocol's name for each type that it has. BF16 is Triton's addition. */
export const DATATYPES: Readonly<Record<string, string | undefined>> = {
  bool: "BOOL",
  uint8: "UINT8",
  uint16: "UINT16",
  uint32: "UINT32",
  uint64: "UINT64",
  int8: "INT8",
  int16: "INT16",
  int32: "INT32",
  int64: "INT64",
  float16: "FP16",
  bfloat16: "BF16",
  float32: "FP32",
  float64: "FP64",
  string: "BYTES",
};

export interface Port {
  readonly kind: "input" | "output";
  readonly name: string;
  readonly type: DataType;
  readonly datatype: string;
  /** A size that varies is -1. */
  readonly shape: readonly number[];
}

export interface Signature {
  readonly inputs: ReadonlyMap<string, Port>;
  readonly outputs: ReadonlyMap<string, Port>;
}

/** Such as `Input "x"`, for a message. */
export function titleOf({ kind, name }: Port, startsSentence = true): string {
  return `${startsSentence ? kind[0].toUpperCase() + kind.slice(1) : kind} ${quote(name)}`;
}

function portOf({ name, type, dims = ["?"] }: ValueInfo, kind: Port["kind"]): Port | undefined {
  const datatype = type && DATATYPES[type];
  const shape = dims.map((size) => (typeof size === "number" ? size : -1));
  return datatype ? { kind, name, type: type as DataType, datatype, shape } : undefined;
}

/** An optional input is a tensor that a request may leave out. */
function unwrap(input: ValueInfo): ValueInfo {
  return { ...input, type: input.type?.replace(/^optional<(\w+)>$/, "$1") as DataType };
}

/** Outputs of other types, such as sequences, are left out, and `log` is told. */
export function signatureOf(
  name: string,
  session: InferenceSession,
  log: (message: string) => void,
): Signature {
  const lack = (kind: string, value: ValueInfo) =>
    `its ${kind} ${quote(value.name)} is ${describeType(value)}, which the protocol cannot carry.`;
  const inputs = new Map<string, Port>();
  const outputs = new Map<string, Port>();
  for (const input of session.inputs) {
    const port = portOf(unwrap(input), "input");
    if (!port) throw invalid(`Model ${quote(name)} cannot be served: ${lack("input", input)}`);
    inputs.set(input.name, port);
  }
  for (const output of session.outputs) {
    const port = portOf(asTensorInfo(output), "output");
    if (port) outputs.set(output.name, port);
    else log(`Model ${quote(name)} is served in part: ${lack("output", output)}`);
  }
  if (outputs.size === 0) {
    throw invalid(`Model ${quote(name)} has no output that the protocol can carry.`);
  }
  return { inputs, outputs };
}

export function describePorts(ports: ReadonlyMap<string, Port>): object[] {
  return [...ports.values()].map(({ name, datatype, shape }) => ({ name, datatype, shape }));
}

/**
 * The inverse of `describePorts`, for what another server says. The protocol lets its metadata
 * leave the list out.
 */
export function readPorts(described: unknown, kind: Port["kind"]): Map<string, Port> {
  if (described === undefined || described === null) return new Map();
  if (!Array.isArray(described)) throw new Error(`Its "${kind}s" are not a list.`);
  const entries = described.map(({ name, datatype, shape }): [string, Port] => {
    const type = Object.keys(DATATYPES).find((candidate) => DATATYPES[candidate] === datatype);
    if (!type) {
      throw new Error(`Its ${kind} ${quote(name)} has the unknown datatype ${quote(datatype)}.`);
    }
    return [name, { kind, name, type: type as DataType, datatype, shape }];
  });
  return new Map(entries);
}
