import type { DataType } from "@sardonyx/core";
import { broadcastView, type Strided } from "@sardonyx/core/plugin";
import { isView, type View } from "../plan/view.ts";
import { wgslType } from "../wgsl/types.ts";
import type { Piece } from "./assemble.ts";

/** How one element of a result is computed. The keys of its records are names in WGSL. */
export interface Formula extends Pick<Piece, "code" | "reads" | "uniforms" | "check"> {
  readonly type: DataType;
  /**
   * These broadcast to the result. A view gives its element. A bare `Strided` is a counter, and
   * gives its address.
   */
  readonly operands: Readonly<Record<string, View | Strided | undefined>>;
  /** Statements that return the element. They may read `reads` at any address. */
  readonly body: string;
  /** How often the body loops, if that grows with the shapes. */
  readonly turns?: number;
  /** How often it may loop for a few elements, where that depends on values. */
  readonly mostTurns?: number;
}

/** The epilogue that leaves a kernel's result as it is. */
export function unchanged(type: DataType): Formula {
  return { type, operands: {}, body: "return value;" };
}

/**
 * Declares `evaluate(place)`, where `output_place(index)` gives the place of each element of
 * `result`. With a `given` type, it takes a `value` of that type too.
 */
export function evaluation(formula: Formula, result: Strided, given?: DataType): Piece {
  const { dims } = result;
  const operands = Object.entries(formula.operands).filter(
    (entry): entry is [string, Strided] => !!entry[1],
  );
  const views = operands.filter((entry): entry is [string, View] => isView(entry[1]));
  const loads = operands.map(([name, operand]) => {
    return `let ${name} = ${isView(operand) ? `${name}_at(place.${name})` : `place.${name}`};`;
  });
  const spread = Object.fromEntries(
    operands.map(([name, operand]) => [name, broadcastView(operand, dims)]),
  );
  return {
    ...formula,
    reads: { ...Object.fromEntries(views), ...formula.reads },
    walks: { output: { dims, operands: { result, ...spread } } },
    code: /* wgsl */ `${formula.code ?? ""}
fn evaluate(place: output_Place${given ? `, value: ${wgslType(given)}` : ""})
  -> ${wgslType(formula.type)} {
${loads.join("\n")}
${formula.body}
}`,
  };
}

/**
 * Declares `finish(index, value)`, by which a kernel stores the element of `result` that has this
 * row-major index.
 */
export function finishing(epilogue: Formula, result: View, given: DataType): Piece {
  const piece = evaluation(epilogue, result, given);
  return {
    ...piece,
    writes: { result },
    code: /* wgsl */ `${piece.code}
fn finish(index: i32, value: ${wgslType(given)}) {
  let place = output_place(index);
  result_put(place.result, evaluate(place, value));
}`,
  };
}
