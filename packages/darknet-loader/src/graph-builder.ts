import { type DataType, Tensor } from "@sardonyx/core";
import {
  type AttributeInput,
  makeNode,
  makeTensor,
  makeValueInfo,
  onnx,
} from "@sardonyx/onnx-loader/proto";

/**
 * The name of a value, or a constant. A number is a float32 scalar, and a list is an int64 vector.
 */
export type Operand = string | Tensor | number | readonly number[];

export interface Declaration {
  readonly name: string;
  readonly type: DataType;
  readonly dims: readonly (number | string)[];
}

type Attributes = Readonly<Record<string, AttributeInput>>;

/**
 * Collects the nodes of an ONNX graph. Values are named after the part of the network that they
 * belong to.
 */
export class GraphBuilder {
  readonly #nodes: onnx.NodeProto[] = [];
  readonly #initializers: onnx.TensorProto[] = [];
  readonly #uses = new Map<string, number>();
  #part: string;

  constructor(part: string) {
    this.#part = part;
  }

  begin(part: string): void {
    this.#part = part;
  }

  /** Adds a node and returns its one output. */
  op(operator: string, operands: readonly Operand[], attributes: Attributes = {}): string {
    return this.ops(operator, operands, attributes, 1)[0];
  }

  ops(
    operator: string,
    operands: readonly Operand[],
    attributes: Attributes,
    outputCount: number,
  ): string[] {
    const inputs = operands.map((operand) =>
      typeof operand === "string" ? operand : this.constant(operand),
    );
    const outputs = Array.from({ length: outputCount }, () => this.#freshName(operator));
    this.#nodes.push(makeNode(operator, inputs, outputs, attributes));
    return outputs;
  }

  constant(value: Exclude<Operand, string>, role = "constant"): string {
    const name = this.#freshName(role);
    this.#initializers.push(makeTensor(asTensor(value), name));
    return name;
  }

  slice(value: string, axis: number, start: number, end: number): string {
    return this.op("Slice", [value, [start], [end], [axis]]);
  }

  concat(values: readonly string[], axis: number): string {
    return values.length === 1 ? values[0] : this.op("Concat", values, { axis });
  }

  /** `dims` leaves out the batch, which stays as it is. */
  reshape(value: string, dims: readonly number[]): string {
    return this.op("Reshape", [value, [0, ...dims]]);
  }

  scale(value: string, factor: number): string {
    return factor === 1 ? value : this.op("Mul", [value, factor]);
  }

  /** Each output takes the name of its declaration. */
  finish(
    inputs: readonly Declaration[],
    outputs: readonly (Declaration & { value: string })[],
  ): onnx.GraphProto {
    const copies = outputs.map(({ name, value }) => makeNode("Identity", [value], [name]));
    const declare = ({ name, type, dims }: Declaration) => makeValueInfo(name, type, dims);
    return new onnx.GraphProto({
      name: "darknet",
      node: [...this.#nodes, ...copies],
      initializer: this.#initializers,
      input: inputs.map(declare),
      output: outputs.map(declare),
    });
  }

  #freshName(role: string): string {
    const name = `${this.#part}/${role}`;
    const uses = this.#uses.get(name) ?? 0;
    this.#uses.set(name, uses + 1);
    return uses === 0 ? name : `${name}_${uses}`;
  }
}

function asTensor(value: Exclude<Operand, string>): Tensor {
  if (value instanceof Tensor) return value;
  return typeof value === "number"
    ? new Tensor("float32", [value], [])
    : new Tensor("int64", value);
}
