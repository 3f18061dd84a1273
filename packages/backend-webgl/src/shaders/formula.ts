import type { DataType } from "@sardonyx/core";
import { isWide } from "@sardonyx/core/internal";
import type { Strided } from "@sardonyx/core/plugin";
import type { Uniforms } from "../gl/programs.ts";
import { fromBits, glslType } from "../glsl/types.ts";
import { isView, type View } from "../plan/view.ts";
import { component, LANES } from "./walk.ts";

/** How one element of a result is computed. The keys of its records are names in GLSL. */
export interface Formula {
  readonly type: DataType;
  /**
   * These broadcast to the result. A view gives its element. A bare `Strided` is a counter, and
   * gives its address.
   */
  readonly operands: Readonly<Record<string, View | Strided>>;
  /** These are read at any address, as `name_at(address)`. */
  readonly sources?: Readonly<Record<string, View>>;
  readonly uniforms?: Uniforms;
  /** Statements that return the element. */
  readonly body: string;
  /** How often the body loops, if that grows with the shapes. */
  readonly turns?: number;
}

/** The textures that a formula reads. */
export function viewsOf({ operands, sources }: Formula): Record<string, View> {
  const entries = Object.entries({ ...operands, ...sources });
  return Object.fromEntries(entries.filter((entry): entry is [string, View] => isView(entry[1])));
}

/** All that a formula's GLSL depends on. */
export function keyOf({ type, operands, sources = {}, uniforms = {}, body }: Formula): string {
  const list = (record: object) =>
    Object.entries(record).map(([name, item]) => `${name}:${item.type}`);
  return `${type} ${list(operands)} ${list(sources)} ${list(uniforms)} ${body}`;
}

/**
 * Declares the formula's uniforms, and the function `compute`, whose first parameters are
 * `leading`.
 */
export function declareFormula(formula: Formula, leading: readonly string[] = []): string {
  const { type, operands, uniforms = {}, body } = formula;
  const parameters = Object.entries(operands).map(([name, operand]) => {
    return `${isView(operand) ? glslType(operand.type) : "int"} ${name}`;
  });
  return [
    ...Object.entries(uniforms).map(([name, uniform]) => `uniform ${uniform.type} ${name};`),
    `${glslType(type)} compute(${[...leading, ...parameters].join(", ")}) {\n${body}\n}`,
  ].join("\n");
}

/**
 * Statements that fetch the operands at the place `at`, and for each of the four lanes the
 * arguments of `compute`. The operands are the first of the walk.
 */
export function readOperands({ operands }: Formula): {
  fetches: string;
  argumentsOf(lane: number): string[];
} {
  const fetches: string[] = [];
  const readers = Object.entries(operands).map(([name, operand], index) => {
    const [first, gap] = [component("at", index), component("gaps", index)];
    const addressOf = (lane: number) => `${first} + ${lane} * ${gap}`;
    if (!isView(operand)) return addressOf;
    if (isWide(operand.type)) return (lane: number) => `${name}_at(${addressOf(lane)})`;
    fetches.push(`uvec4 ${name}_words = ${name}_four(${first}, ${gap});`);
    return (lane: number) => fromBits(operand.type, `${name}_words.${LANES[lane]}`);
  });
  return { fetches: fetches.join("\n"), argumentsOf: (lane) => readers.map((read) => read(lane)) };
}
