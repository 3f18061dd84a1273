import { dataTypeOfCode, isFloat } from "@sardonyx/core/plugin";
import type { onnx } from "../generated/onnx.js";
import { partsOf } from "../proto/walk.ts";
import { operatorOf } from "./signatures.ts";
import { attributeOf, elementIn } from "./type-attributes.ts";

const INTEGER_PRODUCTS = new Set(["ConvInteger", "MatMulInteger"]);
const KEEPS_SUMS = new Set(["Add", "Cast", "Reshape"]);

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
 * The arithmetic by which exporters work out sizes. float16 has no odd numbers above 2048, and 3 *
 * (1 / 3) < 1.
 */
function findSizeArithmetic(
  nodes: readonly onnx.NodeProto[],
  constants: ReadonlySet<string | null>,
): onnx.NodeProto[] {
  // The producers of the values that depend on nothing but shapes and constants.
  const producers = new Map<string, onnx.NodeProto>();
  const isStatic = (name: string) => name === "" || constants.has(name) || producers.has(name);
  const measures = (node: onnx.NodeProto) => ["Shape", "Size"].includes(operatorOf(node));
  for (const node of nodes) {
    if (measures(node) || node.input.every(isStatic)) {
      for (const name of node.output) producers.set(name, node);
    }
  }

  const found = nodes.filter(
    (node) => sizingInputsOf(node).length > 0 && node.input.every(isStatic),
  );
  const sizes = new Set(nodes.flatMap(sizingInputsOf));
  for (const name of sizes) {
    const producer = producers.get(name);
    if (!producer || measures(producer)) continue;
    found.push(producer);
    for (const input of producer.input) sizes.add(input);
  }
  return found;
}

/**
 * The Casts and Muls that scale the int32 sums of a quantised product. The sums overflow, and the
 * scales vanish.
 */
function findRescaling(nodes: readonly onnx.NodeProto[]): onnx.NodeProto[] {
  const sums = new Set<string>();
  const found: onnx.NodeProto[] = [];
  for (const node of nodes) {
    const operator = operatorOf(node);
    const readsSums = node.input.some((name) => sums.has(name));
    if (readsSums) found.push(node);
    if (INTEGER_PRODUCTS.has(operator) || (readsSums && KEEPS_SUMS.has(operator))) {
      sums.add(node.output[0]);
    }
  }
  const scales = new Set(found.flatMap(({ input }) => input));
  return [
    ...found,
    ...nodes.filter((node) => operatorOf(node) === "Mul" && scales.has(node.output[0])),
  ];
}

/** The nodes that float16 would make wrong, not just less exact. */
export function findPreciseNodes(model: onnx.ModelProto): Set<onnx.NodeProto> {
  const { graphs, nodes } = partsOf(model);
  const constants = new Set(
    graphs.flatMap(({ initializer }) => initializer.map(({ name }) => name)),
  );
  return new Set([...findSizeArithmetic(nodes, constants), ...findRescaling(nodes)]);
}
