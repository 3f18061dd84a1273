import type { onnx } from "../generated/onnx.js";

interface Parts {
  readonly graphs: onnx.GraphProto[];
  readonly nodes: onnx.NodeProto[];
  readonly attributes: onnx.AttributeProto[];
}

/** Every graph, node and attribute of a model, in its subgraphs and functions too. */
export function partsOf(model: onnx.ModelProto): Parts {
  const parts: Parts = { graphs: [], nodes: [], attributes: [] };
  const visitAttribute = (attribute: onnx.AttributeProto) => {
    parts.attributes.push(attribute);
    if (attribute.g) visitGraph(attribute.g);
    attribute.graphs.forEach(visitGraph);
  };
  const visitNode = (node: onnx.NodeProto) => {
    parts.nodes.push(node);
    node.attribute.forEach(visitAttribute);
  };
  const visitGraph = (graph: onnx.GraphProto) => {
    parts.graphs.push(graph);
    graph.node.forEach(visitNode);
  };
  if (model.graph) visitGraph(model.graph);
  for (const { node, attributeProto } of model.functions) {
    node.forEach(visitNode);
    attributeProto.forEach(visitAttribute);
  }
  return parts;
}

export function tensorsOf(model: onnx.ModelProto): onnx.TensorProto[] {
  const { graphs, attributes } = partsOf(model);
  const sparse = [
    ...graphs.flatMap((graph) => graph.sparseInitializer),
    ...attributes.flatMap((attribute) => [attribute.sparseTensor, ...attribute.sparseTensors]),
  ];
  return [
    ...graphs.flatMap((graph) => graph.initializer),
    ...attributes.flatMap((attribute) => [attribute.t, ...attribute.tensors]),
    ...sparse.flatMap((tensor) => (tensor ? [tensor.values, tensor.indices] : [])),
  ].filter((tensor) => tensor !== null);
}

/** The name of every value that a model defines or reads. */
export function namesOf(model: onnx.ModelProto): Set<string> {
  const { graphs, nodes } = partsOf(model);
  const names = new Set<string>();
  for (const node of nodes) for (const name of [...node.input, ...node.output]) names.add(name);
  for (const { input, output, initializer, sparseInitializer } of graphs) {
    const named = [
      ...input,
      ...output,
      ...initializer,
      ...sparseInitializer.map(({ values }) => values),
    ];
    for (const value of named) names.add(value?.name ?? "");
  }
  return names;
}
