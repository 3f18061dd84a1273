// The operators whose types come from their subgraphs.
import { quote } from "@sardonyx/core/plugin";
import { invalid } from "../errors.ts";
import { onnx } from "../generated/onnx.js";
import type { GraphRewriter } from "./graph-rewriter.ts";
import type { NodePlan, Product } from "./plan-node.ts";
import { attributeOf } from "./type-attributes.ts";
import { firstKnown, OTHER, type ValueType, valueTypeOf } from "./value-types.ts";

/** Converts a node's subgraphs, and plans the node to match. */
type Planner = (
  node: onnx.NodeProto,
  inputs: readonly ValueType[],
  graph: GraphRewriter,
) => NodePlan;

const COUNTER: Product = { type: { element: onnx.TensorProto.DataType.INT64 }, form: "original" };
const CONDITION: Product = { type: { element: OTHER }, form: "original" };

function bodyOf(node: onnx.NodeProto, name: string): onnx.GraphProto {
  const body = attributeOf(node, name)?.g;
  if (body) return body;
  throw invalid(
    `${node.opType} at node ${quote(node.name || (node.output[0] ?? ""))} lacks its ${name}.`,
  );
}

function formsOf(products: readonly Product[]): NodePlan["inputs"] {
  return products.map(({ form }) => form);
}

/** What a body gets for these values of its node, from its input number `first` on. */
function argumentsOf(
  body: onnx.GraphProto,
  first: number,
  types: readonly ValueType[],
  graph: GraphRewriter,
): Product[] {
  return types.map((type, at) =>
    graph.productOf(firstKnown(type, valueTypeOf(body.input[first + at]?.type))),
  );
}

/** A value that is carried to the next turn leaves the body in the form in which it came. */
function resultsOf(
  types: readonly ValueType[],
  carried: readonly Product[],
  graph: GraphRewriter,
): Product[] {
  return types.map((type, at) => {
    return graph.productOf(
      at < carried.length ? { ...type, element: carried[at].type.element } : type,
    );
  });
}

const planIf: Planner = (node, _, graph) => {
  const branches = ["then_branch", "else_branch"].map((name) =>
    graph.enter(bodyOf(node, name), []),
  );
  const [first, second] = branches.map((branch) => branch.outputTypes());
  const outputs = first.map((type, at) => graph.productOf(firstKnown(type, second[at])));
  for (const branch of branches) branch.finish(formsOf(outputs));
  return { inputs: ["original"], outputs };
};

const planLoop: Planner = (node, inputs, graph) => {
  const proto = bodyOf(node, "body");
  const carried = argumentsOf(proto, 2, inputs.slice(2), graph);
  const body = graph.enter(proto, [COUNTER, CONDITION, ...carried]);
  const outputs = resultsOf(body.outputTypes().slice(1), carried, graph);
  body.finish(formsOf([CONDITION, ...outputs]));
  return { inputs: formsOf([COUNTER, CONDITION, ...carried]), outputs };
};

const planScan: Planner = (node, inputs, graph) => {
  const proto = bodyOf(node, "body");
  // In opset 8, the first input holds the lengths of the sequences.
  const lengths = graph.context.opsets.get("") === 8 ? [COUNTER] : [];
  const scanned = argumentsOf(proto, 0, inputs.slice(lengths.length), graph);
  const stateCount = scanned.length - (attributeOf(node, "num_scan_inputs")?.i?.toNumber() ?? 0);
  const body = graph.enter(proto, scanned);
  const outputs = resultsOf(body.outputTypes(), scanned.slice(0, stateCount), graph);
  body.finish(formsOf(outputs));
  return { inputs: formsOf([...lengths, ...scanned]), outputs };
};

const planSequenceMap: Planner = (node, inputs, graph) => {
  const proto = bodyOf(node, "body");
  const items = argumentsOf(
    proto,
    0,
    inputs.map(({ element }) => ({ element })),
    graph,
  );
  const body = graph.enter(proto, items);
  const outputs = body
    .outputTypes()
    .map(({ element }) => graph.productOf({ element, isContainer: true }));
  body.finish(formsOf(outputs));
  return { inputs: formsOf(items), outputs };
};

export const CONTROL_FLOW: ReadonlyMap<string, Planner> = /* @__PURE__ */ new Map([
  ["If", planIf],
  ["Loop", planLoop],
  ["Scan", planScan],
  ["SequenceMap", planSequenceMap],
]);
