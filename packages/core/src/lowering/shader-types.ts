// The types that shaders compute in. WebGL and WebGPU both have 32-bit floats and integers, and
// build the rest of those.

import { describeInput } from "../graph/describe.ts";
import type { Node } from "../graph/typed-graph.ts";
import { DATA_TYPES, type DataType } from "../tensor/data-types.ts";
import { Tensor } from "../tensor/tensor.ts";
import { declinesTypes, type TypeSet } from "./kernel-table.ts";

/** An integer of any width. */
export function isWhole(type: DataType): boolean {
  return ["signed", "unsigned"].includes(DATA_TYPES[type].kind);
}

/** An integer that has arithmetic. */
export function isInteger(type: DataType): boolean {
  return isWhole(type) && DATA_TYPES[type].bits >= 8;
}

/** Whether an element takes two 32-bit words. */
export function isWide(type: DataType): boolean {
  return DATA_TYPES[type].bits === 64;
}

function isComputable(type: DataType): boolean {
  return type === "float32" || type === "bool" || isInteger(type);
}

const COMPUTABLE_NAME = "float32, the 16-bit floats, bool, and integers of 8 to 64 bits";

/** Core widens the 16-bit floats before a backend sees them. */
export const FLOAT: TypeSet = {
  name: "float32 and the 16-bit floats",
  has: (type) => type === "float32",
};
export const COMPUTABLE: TypeSet = { name: COMPUTABLE_NAME, has: isComputable };
export const CASTABLE: TypeSet = {
  name: COMPUTABLE_NAME,
  has: (type) => isComputable(type) || type === "float16" || type === "bfloat16",
};
export const QUANTISABLE: TypeSet = {
  name: "integers, with scales of float32 or the 16-bit floats",
  has: (type) => type === "float32" || isWhole(type),
};
export const MOVABLE: TypeSet = { name: "every type but string", has: (type) => type !== "string" };

/**
 * Why `backend` cannot compute an elementwise node with a formula for these types, if it cannot.
 */
export function declinesFormula(node: Node, types: TypeSet, backend: string): string | undefined {
  const [from, to] = [node.inputs[0]?.type, node.outputs[0].type] as DataType[];
  if (!CASTABLE.has(to)) return `its output is ${to}; ${backend} has ${CASTABLE.name}`;
  const roundsTwice = to === "bfloat16" && isInteger(from) && DATA_TYPES[from].bits > 16;
  if (roundsTwice) {
    return `${describeInput(node, 0)}, which ${backend} would round twice on the way to bfloat16`;
  }
  return declinesTypes(node, { types }, backend);
}

/** Likewise for a QuantizeLinear. */
export function declinesQuantising(node: Node, backend: string): string | undefined {
  const type = node.outputs[0].type as DataType;
  if (!isWhole(type) || type === "int32") {
    return `its output is ${type}; ${backend} has integers of up to 16 bits`;
  }
  if (node.inputs[1]?.type !== "float32") {
    return `${describeInput(node, 1)}; ${backend} has ${QUANTISABLE.name}`;
  }
  return (node.attributes.precision || "float32") === "float32"
    ? undefined
    : `${backend} divides only in float32`;
}

/** How a reduction joins two values. Each is the name of a function in the shaders. */
export type Combination = "add" | "multiply" | "larger" | "smaller";

function limitsOf(type: DataType): (number | bigint)[] {
  const { kind, bits } = DATA_TYPES[type];
  if (kind === "float") return [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  if (kind === "bool") return [0, 1];
  const count = 1n << BigInt(bits);
  return kind === "signed" ? [-count / 2n, count / 2n - 1n] : [0, count - 1n];
}

export function identityOf(combination: Combination, type: DataType): Tensor {
  const [least, greatest] = limitsOf(type);
  return new Tensor(type, [{ add: 0, multiply: 1, larger: least, smaller: greatest }[combination]]);
}
