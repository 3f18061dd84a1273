import { parseAttributes } from "../graph/attributes.ts";
import { createNode } from "../graph/builder.ts";
import { analyseDims, inferTypes } from "../graph/infer.ts";
import { runsInCore } from "../graph/operator.ts";
import { factOf, type Node, newValue, type TypedGraph, type Value } from "../graph/typed-graph.ts";
import { isGrowingConcat } from "../operators/append.ts";
import { Cast } from "../operators/cast.ts";
import { cast } from "../tensor/cast.ts";
import type { DataType, ValueType } from "../tensor/data-types.ts";
import { deriveTensor, originOf } from "../tensor/derived.ts";
import { peek } from "../tensor/peek.ts";
import type { Tensor } from "../tensor/tensor.ts";

function isHalf(type: ValueType): boolean {
  return type === "float16" || type === "bfloat16";
}

/** A smaller constant is not worth keeping narrow. */
const LEAST_NARROW_ELEMENTS = 4096;

function convertConstant(constant: Tensor, to: DataType): Tensor {
  return constant.type === "float16" && constant.size >= LEAST_NARROW_ELEMENTS
    ? deriveTensor(to, originOf(constant))
    : peek(constant, (narrow) => cast(narrow, to));
}

/**
 * The nodes that extend a cache, and the views of the result. Widening these would copy all of it
 * at every token.
 */
function findCacheNodes({ nodes }: TypedGraph): Set<Node | undefined> {
  const found = new Set<Node | undefined>();
  for (const node of nodes) {
    if (isGrowingConcat(node) || (node.operator.view && found.has(node.inputs[0]?.producer))) {
      found.add(node);
    }
  }
  return found;
}

/**
 * Makes every node compute float16 and bfloat16 in float32. Values are rounded only where the model
 * casts them and where they leave the graph, so the rounding does not depend on which backend runs
 * or fuses what.
 */
export function widenHalfFloats(graph: TypedGraph): void {
  const nodes: Node[] = [];
  const cacheNodes = findCacheNodes(graph);
  const declaredTypes = new Map<Value, ValueType>();
  // A value is wanted in one other type at most: float32 if it is narrow, and its declared type if
  // it was widened.
  const twins = new Map<Value, Value>();

  const convert = (value: Value, to: DataType, origin: Pick<Node, "name" | "opset">): Value => {
    if (value.constant) return newValue(value.name, factOf(convertConstant(value.constant, to)));
    const attributes = parseAttributes(Cast.attributes, { to });
    const node = createNode(
      { name: origin.name, opset: origin.opset, operator: Cast, attributes, inputs: [value] },
      [value.name],
    );
    nodes.push(node);
    return node.outputs[0];
  };
  const asType = (value: Value, to: ValueType, origin: Pick<Node, "name" | "opset">): Value => {
    if (value.type === to) return value;
    const twin = twins.get(value) ?? convert(value, to as DataType, origin);
    twins.set(value, twin);
    return twin;
  };
  const declaredType = (value: Value) => declaredTypes.get(value) ?? value.type;

  for (const node of graph.nodes) {
    if (
      !node.operator.measure &&
      node.inputs.some((input) => input && isHalf(declaredType(input)))
    ) {
      for (const input of node.inputs) input?.readers.delete(node);
      for (const [index, input] of node.inputs.entries()) {
        if (!input) continue;
        const keepsType =
          node.operator.keepsTypes ||
          cacheNodes.has(node) ||
          runsInCore(node.operator) ||
          !isHalf(declaredType(input));
        node.inputs[index] = asType(input, keepsType ? declaredType(input) : "float32", node);
        node.inputs[index].readers.add(node);
      }
      for (const output of node.outputs) declaredTypes.set(output, output.type);
      node.isWidened = node.outputs.some(({ type }) => isHalf(type));
      inferTypes(node);
      analyseDims(node, false);
    }
    nodes.push(node);
  }

  for (const output of graph.outputs) output.isOutput = false;
  for (const [index, output] of graph.outputs.entries()) {
    graph.outputs[index] = asType(output, declaredType(output), {
      name: output.name,
      opset: output.producer?.opset,
    });
    graph.outputs[index].isOutput = true;
  }
  graph.nodes = nodes;
}
