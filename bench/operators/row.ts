// A row of the operator sweep is one node, with operands of a size that a real model would give it.

import { type DataType, Tensor } from "@sardonyx/core";
import { cast, type Dims, isFloat, sizeOf } from "@sardonyx/core/plugin";
import type { AttributeInput } from "@sardonyx/onnx-loader/proto";

export interface Operand {
  /** How the row's name shows it. */
  readonly label: string;
  readonly isConstant: boolean;
  make(seed: number): Tensor;
}

export type Attribute = AttributeInput | Float32Array | { readonly strings: readonly string[] };

interface Settings {
  readonly domain?: string;
  readonly outputs?: number;
  /** Where onnxruntime has no kernel for the newest version. */
  readonly opset?: number;
  /** What the operands do not show. With it, the name leaves out the attributes. */
  readonly remark?: string;
  /** The share of the largest value by which a result may differ from the reference's. */
  readonly tolerance?: number;
}

export interface Row extends Settings {
  readonly operator: string;
  readonly name: string;
  readonly inputs: readonly (Operand | undefined)[];
  readonly attributes: Readonly<Record<string, Attribute>>;
}

export type Range = readonly [least: number, most: number];

const DEFAULT_RANGES: Partial<Record<DataType, Range>> = {
  bool: [0, 1],
  uint8: [0, 255],
  int8: [-127, 127],
};

/** Numbers from 0 up to 1, the same for the same seed. */
export function uniformSource(seed: number): () => number {
  let state = Math.imul(seed + 1, 0x9e3779b9);
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return (state >>> 0) / 2 ** 32;
  };
}

/** An input whose elements follow from their index and a random number. */
export function computed(
  type: DataType,
  dims: Dims,
  element: (index: number, uniform: number) => number,
): Operand {
  const make = (seed: number) => {
    const uniform = uniformSource(seed);
    const values = new Float64Array(sizeOf(dims)).map((_, index) => element(index, uniform()));
    return cast(new Tensor("float64", values, dims), type);
  };
  return { label: `${type === "float32" ? "" : type}[${dims}]`, isConstant: false, make };
}

/** An input of random elements. */
export function fed(dims: Dims, type: DataType = "float32", range?: Range): Operand {
  const [least, most] = range ?? DEFAULT_RANGES[type] ?? (isFloat(type) ? [-1, 1] : [1, 1000]);
  return computed(type, dims, (_, uniform) =>
    isFloat(type)
      ? least + (most - least) * uniform
      : least + Math.floor((most - least + 1) * uniform),
  );
}

export function constant(operand: Operand): Operand {
  return { ...operand, isConstant: true };
}

export function weights(dims: Dims, type: DataType = "float32", range?: Range): Operand {
  return constant(fed(dims, type, range));
}

export function list(values: readonly number[], type: DataType = "int64"): Operand {
  return { label: `(${values})`, isConstant: true, make: () => new Tensor(type, values) };
}

export function scalar(value: number, type: DataType = "float32"): Operand {
  return { label: `${value}`, isConstant: true, make: () => new Tensor(type, [value], []) };
}

function describeAttribute([name, value]: [string, Attribute]): string {
  return `${name}=${typeof value === "object" && "float" in value ? value.float : value}`;
}

export function row(
  operator: string,
  inputs: Row["inputs"],
  attributes: Row["attributes"] = {},
  settings: Settings = {},
): Row {
  const labels = inputs.flatMap((input) => input?.label ?? []);
  const details = settings.remark ?? Object.entries(attributes).map(describeAttribute).join(" ");
  return {
    operator,
    name: [operator, ...labels, details].join(" ").trim(),
    inputs,
    attributes,
    ...settings,
  };
}
