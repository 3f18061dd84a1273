import { dataTypeOfCode, isFloat } from "@sardonyx/core/plugin";
import type { onnx } from "../generated/onnx.js";
import { partsOf } from "../proto/walk.ts";
import { operatorOf } from "./signatures.ts";
import { attributeOf, elementIn } from "./type-attributes.ts";

/** A rounded scale would move values to other steps of the quantiser. */
const QUANTISERS = new Set(["DequantizeLinear", "QuantizeLinear", "QLinearMatMul"]);

/** The inputs of a node that decide sizes or indices. */
function sizingInputsOf(node: onnx.NodeProto): readonly string[] {
  switch (operatorOf(node)) {
    case "Resize":
    case "Upsample":
      return node.input.slice(1);
    case "Range":
      return node.input;
    case "Cast": {
      const type = dataTypeOfCode(elementIn(attributeOf(node, "to")) ?? 0);
      return type && isFloat(type) ? [] : node.input;
    }
    default:
      return [];
  }
}

/**
 * The nodes that float16 would make wrong, not just less exact: quantisers, and the arithmetic by which exporters
 * work out sizes from shapes. float16 has no odd numbers above 2048, and 3 * (1 / 3) may floor to 0.
 */
export function findPreciseNodes(model: onnx.ModelProto): Set<onnx.NodeProto> {
  const { graphs, nodes } = partsOf(model);
  const constants = new Set(graphs.flatMap(({ initializer }) => initializer.map(({ name }) => name))).add("");
  // The producers of the values that depend on nothing but shapes and constants.
  const producers = new Map<string, onnx.NodeProto>();
  const isStatic = (name: string) => constants.has(name) || producers.has(name);
  const measures = (node: onnx.NodeProto) => ["Shape", "Size"].includes(operatorOf(node));
  for (const node of nodes) {
    if (measures(node) || node.input.every(isStatic)) for (const name of node.output) producers.set(name, node);
  }

  const sizes = new Set(nodes.flatMap(sizingInputsOf));
  const precise = new Set(nodes.filter((node) => QUANTISERS.has(operatorOf(node))));
  for (const name of sizes) {
    const producer = producers.get(name);
    if (!producer || measures(producer)) continue;
    precise.add(producer);
    for (const input of producer.input) sizes.add(input);
  }
  for (const node of nodes) {
    if (sizingInputsOf(node).length > 0 && node.input.every(isStatic)) precise.add(node);
  }
  return precise;
}
