import type { onnx } from "../generated/onnx.js";
import { SIGNATURES } from "../generated/signatures.ts";
import { domainOf } from "../graph/scope.ts";

/**
 * The type constraints of an operator, from one opset on. Core's definitions know only the newest
 * form.
 */
export interface Signature {
  readonly since: number;
  /** A type variable for each. The last one repeats. */
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
  /** The element types that each variable allows. */
  readonly types: Readonly<Record<string, readonly number[]>>;
}

/** Such as "Conv", or "com.microsoft::Attention". */
export function operatorOf(node: onnx.NodeProto): string {
  return domainOf(node) ? `${node.domain}::${node.opType}` : (node.opType ?? "");
}

/**
 * Undefined for custom operators, and for those of ai.onnx.ml, whose attributes fix their types.
 */
export function signatureOf(
  node: onnx.NodeProto,
  opsets: ReadonlyMap<string, number>,
): Signature | undefined {
  const operator = operatorOf(node);
  const opset = opsets.get(domainOf(node)) ?? 0;
  return Object.hasOwn(SIGNATURES, operator)
    ? SIGNATURES[operator].findLast(({ since }) => since <= opset)
    : undefined;
}

export function variableAt(variables: readonly string[], position: number): string {
  return variables[Math.min(position, variables.length - 1)];
}
