import type { Tensor } from "@sardonyx/core";
import {
  encodeModelProto,
  makeModel,
  makeNode,
  makeTensor,
  makeValueInfo,
  onnx,
} from "@sardonyx/onnx-loader/proto";
import type { Attribute, Row } from "./row.ts";

const OTHER_OPSETS = { "ai.onnx.ml": 3, "com.microsoft": 1 };

function makeAttribute([name, value]: [string, Attribute]): onnx.AttributeProto {
  const { FLOATS, STRINGS } = onnx.AttributeProto.AttributeType;
  if (value instanceof Float32Array) {
    return new onnx.AttributeProto({ name, type: FLOATS, floats: [...value] });
  }
  if (typeof value !== "object" || !("strings" in value)) {
    return makeNode("", [], [], { [name]: value }).attribute[0];
  }
  return new onnx.AttributeProto({
    name,
    type: STRINGS,
    strings: value.strings.map((text) => Buffer.from(text)),
  });
}

/** A row as the bytes of a model, and its feeds. */
export function buildModel({ operator, inputs, attributes, domain, outputs = 1, opset = 24 }: Row) {
  const inputNames = inputs.map((input, index) => (input ? `x${index}` : ""));
  const outputNames = Array.from({ length: outputs }, (_, index) => `y${index}`);
  const node = makeNode(operator, inputNames, outputNames);
  Object.assign(node, { domain, attribute: Object.entries(attributes).map(makeAttribute) });
  const output = outputNames.map((name) => new onnx.ValueInfoProto({ name }));
  const graph = new onnx.GraphProto({
    name: operator,
    node: [node],
    output,
    input: [],
    initializer: [],
  });
  const feeds: Record<string, Tensor> = {};
  for (const [index, input] of inputs.entries()) {
    if (!input) continue;
    const [name, tensor] = [inputNames[index], input.make(index)];
    if (input.isConstant) {
      graph.initializer.push(makeTensor(tensor, name));
    } else {
      graph.input.push(makeValueInfo(name, tensor.type, tensor.dims));
      feeds[name] = tensor;
    }
  }
  return {
    bytes: encodeModelProto(
      makeModel(graph, {
        irVersion: 11,
        opsets: { "": opset, ...OTHER_OPSETS },
        producer: "",
        props: {},
      }),
    ),
    feeds,
  };
}
