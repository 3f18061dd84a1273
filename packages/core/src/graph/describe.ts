import { OperandError, printable, quote, SardonyxError } from "../errors.ts";
import { formatDims } from "../tensor/dims.ts";
import { inputSpecOf, type Node, ownInputs } from "./typed-graph.ts";

interface Described {
  readonly type?: string;
  readonly dims?: readonly (number | string)[];
}

/** For example `int64[batch, 77]`. */
export function describeType({ type = "unknown", dims }: Described): string {
  return printable(dims ? type + formatDims(dims) : type);
}

interface Located {
  readonly name: string;
  readonly opset: number | undefined;
  readonly operator: { readonly name: string; readonly domain: string };
}

/** For example `ArgMax (opset 12) at node "pool"`. */
export function describeNode({ operator, opset, name }: Located): string {
  const fullName = printable(
    operator.domain ? `${operator.domain}.${operator.name}` : operator.name,
  );
  return `${fullName}${opset === undefined ? "" : ` (opset ${opset})`} at node ${quote(name)}`;
}

/** For example `input "data" is int64[?, 77]`. */
export function describeInput(
  node: Node,
  index: number,
  input: Described | undefined = node.inputs[index],
): string {
  return `input "${inputSpecOf(node.operator, index)?.name ?? index}" is ${input ? describeType(input) : "omitted"}`;
}

const MOST_LISTED_INPUTS = 12;

/**
 * Turns an `OperandError` into an error that names the node and its inputs, and adds the node to a
 * lack of memory. Any other error is returned as it is.
 */
export function blameNode(
  error: unknown,
  node: Node,
  inputs: readonly (Described | undefined)[],
  code: "INVALID_FEED" | "INVALID_MODEL" = "INVALID_FEED",
): unknown {
  if (error instanceof SardonyxError && error.code === "OUT_OF_MEMORY") {
    return new SardonyxError(error.code, `${describeNode(node)}: ${error.message}`);
  }
  if (!(error instanceof OperandError)) return error;
  const listed = ownInputs(node, inputs).slice(0, MOST_LISTED_INPUTS);
  const described = listed.flatMap((input, index) =>
    input ? describeInput(node, index, input) : [],
  );
  const details = described.length > 0 ? ` (${described.join(", ")})` : "";
  return new SardonyxError(code, `${describeNode(node)}: ${error.message}${details}.`);
}
