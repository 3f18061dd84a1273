import type { DataType } from "@sardonyx/core";
import { isInteger, isWide } from "@sardonyx/core/internal";
import { DATA_TYPES } from "@sardonyx/core/plugin";

/** WGSL has no overloads, so the library's functions end in one of these. */
export type Kind = "f32" | "i32" | "u32" | "i64" | "u64";

/** A bool is a u32, and so are the bits of a narrow float. A float64 can only be moved. */
export function kindOf(type: DataType): Kind {
  if (type === "float32") return "f32";
  if (DATA_TYPES[type].kind === "signed") return isWide(type) ? "i64" : "i32";
  return isWide(type) ? "u64" : "u32";
}

/** A 64-bit integer is two words, the low one first. */
export function wgslType(type: DataType): string {
  return isWide(type) ? "vec2u" : kindOf(type);
}

/** A call of the library's function for this type. */
export function call(name: string, type: DataType, ...args: string[]): string {
  return `${name}_${kindOf(type)}(${args.join(", ")})`;
}

export function toBits(type: DataType, value: string): string {
  return isWide(type) ? value : `bitcast<u32>(${value})`;
}

/** Wraps the result of 32-bit arithmetic to a narrower integer type. */
export function wrapped(type: DataType, value: string): string {
  const { bits } = DATA_TYPES[type];
  return isInteger(type) && bits < 32 ? `extractBits(${value}, 0u, ${bits}u)` : value;
}

export function zeroOf(type: DataType): string {
  return `${wgslType(type)}()`;
}

/** A float that keeps every bit. A literal could not be infinite. */
export function floatLiteral(value: number): string {
  return `opaque(${new Uint32Array(Float32Array.of(value).buffer)[0]}u)`;
}

/** Lines of WGSL, one for each number below `count`. */
export function repeat(count: number, line: (index: number) => string): string {
  return Array.from({ length: count }, (_, index) => line(index)).join("\n");
}

/** The elements of the binding `name` at the four addresses of a vec4i, which is a variable. */
export function four(name: string, addresses: string): string {
  return `vec4(${[..."xyzw"].map((lane) => `${name}_at(${addresses}.${lane})`).join(", ")})`;
}
