// A buffer is an array of words, in which elements lie as in ONNX's raw data. A binding gets
// `name_at(address)`, and if it is written `name_put(address, value)`. So a kernel need not know
// how wide or how split its operands are.

import { DATA_TYPES } from "@sardonyx/core/plugin";
import { countParts } from "../gpu/constants.ts";
import { isWidened, type Storage, type View } from "../plan/view.ts";
import { repeat, toBits, wgslType } from "../wgsl/types.ts";

export interface Binding {
  readonly name: string;
  readonly view: View;
  readonly isWritten: boolean;
}

export function partsOf({ constant }: Storage): number {
  return constant ? countParts(constant) : 1;
}

/** All that its declaration depends on. */
export function describeBinding(binding: Binding): string {
  const { name, view, isWritten } = binding;
  const mark = isWritten ? "!" : isWidened(view) ? "h" : "";
  return `${name}:${view.type}${mark}${partsOf(view.storage)}`;
}

function elementAt({ name, view, isWritten }: Binding): string {
  const T = wgslType(view.type);
  const { bits } = DATA_TYPES[view.type];
  if (isWidened(view) && !isWritten) {
    return `bitcast<${T}>(unpack2x16float(${name}_word(at / 2u))[at % 2u])`;
  }
  if (bits === 64) return `vec2u(${name}_word(2u * at), ${name}_word(2u * at + 1u))`;
  if (bits === 32) return `bitcast<${T}>(${name}_word(at))`;
  const word = `bitcast<${T}>(${name}_word(at / ${32 / bits}u))`;
  return `extractBits(${word}, at % ${32 / bits}u * ${bits}u, ${bits}u)`;
}

function declareRead(binding: Binding, slot: number): string {
  const { name, view } = binding;
  const parts = partsOf(view.storage);
  const partWords = (view.storage.constant?.partBytes ?? 0) / 4;
  const declarePart = (part: number) =>
    `@group(0) @binding(${slot + part}) var<storage> ${name}_part${part}: array<u32>;`;
  const laterPart = (part: number) => {
    const start = `${part * partWords}u`;
    return `if (index >= ${start}) { return ${name}_part${part}[index - ${start}]; }`;
  };
  return /* wgsl */ `
${repeat(parts, declarePart)}
fn ${name}_word(index: u32) -> u32 {
  ${repeat(parts - 1, (fromEnd) => laterPart(parts - 1 - fromEnd))}
  return ${name}_part0[index];
}`;
}

/**
 * Invocations that write neighbouring narrow elements share a word, so they change it by atomics.
 */
function declareWrite({ name, view: { type } }: Binding, slot: number): string {
  const { bits } = DATA_TYPES[type];
  const words = `${name}_words`;
  const stores = {
    64: `${words}[2u * at] = bits.x; ${words}[2u * at + 1u] = bits.y;`,
    32: `${words}[at] = bits;`,
  }[bits];
  const narrowStores = /* wgsl */ `let shift = at % ${32 / bits}u * ${bits}u;
  atomicAnd(&${words}[at / ${32 / bits}u], ~(${2 ** bits - 1}u << shift));
  atomicOr(&${words}[at / ${32 / bits}u], (bits & ${2 ** bits - 1}u) << shift);`;
  return /* wgsl */ `
@group(0) @binding(${slot})
var<storage, read_write> ${words}: array<${stores ? "u32" : "atomic<u32>"}>;
fn ${name}_word(index: u32) -> u32 {
  return ${stores ? `${words}[index]` : `atomicLoad(&${words}[index])`};
}
fn ${name}_put(address: i32, value: ${wgslType(type)}) {
  let at = u32(address);
  let bits = ${toBits(type, "value")};
  ${stores ?? narrowStores}
}`;
}

/** It takes the slots from `slot` on, one for each part. */
export function declareBinding(binding: Binding, slot: number): string {
  return /* wgsl */ `${(binding.isWritten ? declareWrite : declareRead)(binding, slot)}
fn ${binding.name}_at(address: i32) -> ${wgslType(binding.view.type)} {
  let at = u32(address);
  return ${elementAt(binding)};
}`;
}
