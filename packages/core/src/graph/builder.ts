import type { DataType } from "../tensor/data-types.ts";
import { Tensor } from "../tensor/tensor.ts";
import { type Attributes, parseAttributes } from "./attributes.ts";
import { analyseDims, inferTypes } from "./infer.ts";
import type { Operator } from "./operator.ts";
import { factOf, type Node, newValue, type Value } from "./typed-graph.ts";

export type NodeDraft = Omit<Node, "outputs" | "bodies" | "captureCount"> &
  Partial<Pick<Node, "bodies" | "captureCount">>;

const NO_BODIES = {};

/** Makes a node with typed outputs, and links it to its inputs. */
export function createNode(
  draft: NodeDraft,
  outputNames: readonly string[],
  isStrict = false,
): Node {
  const {
    name,
    operator,
    opset,
    attributes,
    inputs,
    bodies = NO_BODIES,
    captureCount = 0,
    isWidened = false,
  } = draft;
  const outputs = outputNames.map((outputName) =>
    newValue(outputName, { type: "float32", dims: undefined }),
  );
  const node: Node = {
    name,
    operator,
    opset,
    attributes,
    inputs,
    outputs,
    bodies,
    captureCount,
    isWidened,
  };
  inferTypes(node);
  analyseDims(node, isStrict);
  for (const input of inputs) input?.readers.add(node);
  for (const output of outputs) output.producer = node;
  return node;
}

type Inputs = readonly (Value | undefined)[];

/**
 * Builds the nodes that take the place of one node. They carry its name, so that messages lead back
 * to the model.
 */
export class Builder {
  readonly nodes: Node[] = [];
  readonly #origin: Node;

  constructor(origin: Node) {
    this.#origin = origin;
  }

  /** Adds a node and returns its one output. */
  op(operator: Operator, inputs: Inputs, attributes: Attributes = {}): Value {
    return this.ops(operator, inputs, attributes, 1)[0];
  }

  /** Adds a node that has several outputs. */
  ops(
    operator: Operator,
    inputs: Inputs,
    given: Attributes,
    outputCount: number,
  ): readonly Value[] {
    const { name, opset } = this.#origin;
    const attributes = parseAttributes(operator.attributes, given);
    const outputNames = new Array<string>(outputCount).fill(this.#origin.outputs[0].name);
    const node = createNode(
      { name, opset, operator, attributes, inputs: [...inputs] },
      outputNames,
    );
    this.nodes.push(node);
    return node.outputs;
  }

  /**
   * Adds a copy of a node of one output, with its own name and attributes, that reads other inputs.
   */
  opFor(model: Node, inputs: Inputs): Value {
    const node = createNode({ ...model, inputs: [...inputs] }, [this.#origin.outputs[0].name]);
    this.nodes.push(node);
    return node.outputs[0];
  }

  constant(tensor: Tensor): Value {
    return newValue(this.#origin.name, factOf(tensor));
  }

  /** A rank-0 constant of the same type as `like`. */
  scalar(like: Value, value: number): Value {
    return this.constant(new Tensor(like.type as DataType, [value], []));
  }

  /** An int64 vector, such as axes or a shape. */
  ints(values: readonly number[]): Value {
    return this.constant(new Tensor("int64", values));
  }
}
