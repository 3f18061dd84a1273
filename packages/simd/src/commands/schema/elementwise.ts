import { LIMITS } from "../constants.ts";
import { array, struct } from "../layout.ts";
import { Chain, Nest } from "./parts.ts";

export const elementwise = {
  /** Operands: output, input. */
  copy: struct("Copy", { nest: Nest, span: "int", width: "int" }),
  /**
   * Computes in float32. Operands: output, the chain's start, then one for each step whose source
   * is a tensor.
   */
  elementwise: struct("Elementwise", {
    nest: Nest,
    types: array("int", LIMITS.MAX_OPERANDS),
    span: "int",
    chain: Chain,
  }),
  /** Any type. Operands: output, a, b, and with a second operation its right operand. */
  binary: struct("Binary", {
    nest: Nest,
    span: "int",
    op: "int",
    has_second: "int",
    second_op: "int",
    type: "int",
    output_type: "int",
  }),
  /** Operands: output, input. */
  cast: struct("Cast", { nest: Nest, span: "int", from: "int", to: "int" }),
  map_doubles: struct("MapDoubles", { nest: Nest, span: "int", op: "int" }),
  /** Operands: output, condition, x, y. */
  where: struct("Where", { nest: Nest, span: "int", width: "int" }),
} as const;
