import { onnx } from "../generated/onnx.js";
import { partsOf } from "../proto/walk.ts";
import { operatorOf } from "./signatures.ts";
import { attributeOf, elementIn } from "./type-attributes.ts";

/** The inputs whose values an operator only passes on. */
const PASSED_ON: Readonly<Record<string, (input: number) => boolean>> = {
  Concat: () => true,
  Where: (input) => input > 0,
  ...Object.fromEntries(
    [
      "Expand",
      "Flatten",
      "Gather",
      "Identity",
      "Reshape",
      "Slice",
      "Squeeze",
      "Tile",
      "Unsqueeze",
    ].map((operator) => [operator, (input: number) => input === 0]),
  ),
};

function passesOn(node: onnx.NodeProto, input: number): boolean {
  const operator = operatorOf(node);
  if (operator === "Cast") {
    return elementIn(attributeOf(node, "to")) === onnx.TensorProto.DataType.INT64;
  }
  return Object.hasOwn(PASSED_ON, operator) && PASSED_ON[operator](input);
}

/**
 * Tells whether what a node reads at an input ends up only as the starts or ends of Slices. Slice
 * clamps those to the axis itself, so the largest int32 does there what the largest int64 did.
 */
export function findSliceBounds(
  model: onnx.ModelProto,
): (node: onnx.NodeProto, input: number) => boolean {
  const { graphs, nodes } = partsOf(model);
  const otherwiseUsed = new Set(graphs.flatMap(({ output }) => output.map(({ name }) => name)));
  const isBound = (node: onnx.NodeProto, input: number) => {
    if (operatorOf(node) === "Slice" && (input === 1 || input === 2)) return true;
    return passesOn(node, input) && !otherwiseUsed.has(node.output[0]);
  };
  // Backwards, every reader of a value comes before its producer.
  for (const node of nodes.toReversed()) {
    for (const [input, name] of node.input.entries()) {
      if (!isBound(node, input)) otherwiseUsed.add(name);
    }
  }
  return isBound;
}
