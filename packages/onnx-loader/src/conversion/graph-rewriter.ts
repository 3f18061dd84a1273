import { quote } from "@sardonyx/core/plugin";
import { invalid, unsupported } from "../errors.ts";
import type { onnx } from "../generated/onnx.js";
import { tensorOf } from "../proto/tensor.ts";
import { convertConstant, storeValues, valuesOfConstant } from "./constants.ts";
import type { Context } from "./context.ts";
import { CONTROL_FLOW } from "./control-flow.ts";
import { type NodePlan, type Product, planNode } from "./plan-node.ts";
import { operatorOf } from "./signatures.ts";
import { retypeAttribute } from "./type-attributes.ts";
import { ConstantValue, Value } from "./value.ts";
import {
  type Form,
  firstKnown,
  setElementType,
  UNKNOWN,
  type ValueType,
  valueTypeOf,
} from "./value-types.ts";

/** They take any type of input, so a Cast before them would be wasted. */
const INDIFFERENT = new Set(["Cast", "Shape", "Size"]);
/** It names values in its attributes, and would not see the Casts between them. */
const GRADIENT = "ai.onnx.preview.training::Gradient";

/**
 * Converts one graph in place. Its nodes are rewritten when it is made, and its outputs by
 * `finish`.
 */
export class GraphRewriter {
  readonly context: Context;
  readonly nodes: onnx.NodeProto[] = [];
  readonly #graph: onnx.GraphProto;
  readonly #outer: GraphRewriter | undefined;
  readonly #values = new Map<string, Value>();
  readonly #declared: ReadonlyMap<string | null, ValueType>;
  /** The model's outputs, whose names must stand for the new type. A subgraph's go by position. */
  readonly #promised: ReadonlySet<string | null>;

  /** `given` is what the node of a subgraph passes to it. */
  constructor(
    graph: onnx.GraphProto,
    context: Context,
    outer?: GraphRewriter,
    given: readonly Product[] = [],
  ) {
    this.context = context;
    this.#graph = graph;
    this.#outer = outer;
    this.#declared = new Map(
      [...graph.valueInfo, ...graph.output].map(({ name, type }) => [name, valueTypeOf(type)]),
    );
    this.#promised = new Set(outer ? [] : graph.output.map(({ name }) => name));

    for (const [position, { name, type: declared }] of graph.input.entries()) {
      const { type, form } = given[position] ?? this.productOf(valueTypeOf(declared));
      this.#values.set(name ?? "", new Value(this, name ?? "", type, form));
    }
    for (const tensor of graph.initializer) this.#defineConstant(tensor.name ?? "", tensor, false);
    for (const { values } of graph.sparseInitializer) {
      if (values) this.#defineConstant(values.name ?? "", values, true);
    }
    for (const node of graph.node) this.#rewrite(node);
  }

  enter(subgraph: onnx.GraphProto, given: readonly Product[]): GraphRewriter {
    return new GraphRewriter(subgraph, this.context, this, given);
  }

  /** A value of this type, converted if it is the old one. */
  productOf(type: ValueType): Product {
    return { type, form: type.element === this.context.conversion.from ? "converted" : "original" };
  }

  outputTypes(): ValueType[] {
    return this.#graph.output.map(({ name, type }) =>
      firstKnown(this.#lookUp(name ?? "").type, valueTypeOf(type)),
    );
  }

  finish(forms: readonly Form[]): void {
    const { to } = this.context.conversion;
    const graph = this.#graph;
    for (const [position, output] of graph.output.entries()) {
      output.name = this.#lookUp(output.name ?? "").read(
        forms[position] ?? "original",
        this.context.mayClamp(),
      );
      if (forms[position] === "converted") setElementType(output.type, to);
    }
    for (const value of this.#values.values()) value.settle();
    for (const { name, type } of [...graph.input, ...graph.valueInfo]) {
      if (this.#find(name ?? "")?.isConverted) setElementType(type, to);
    }
    graph.node = this.nodes;
  }

  #find(name: string): Value | undefined {
    return this.#values.get(name) ?? (this.#outer ? this.#outer.#find(name) : undefined);
  }

  #lookUp(name: string): Value {
    const value = this.#find(name);
    if (value) return value;
    throw invalid(
      `The value ${quote(name)} is read before it is defined. ONNX needs the nodes in order.`,
    );
  }

  #defineConstant(name: string, proto: onnx.TensorProto, isSparse: boolean): void {
    const { context } = this;
    const { type, form } = this.productOf({ element: proto.dataType ?? undefined });
    const isOld = form === "converted";
    if (isOld && isSparse) {
      storeValues(
        proto,
        convertConstant(
          name,
          context.conversion.convert(tensorOf(proto)),
          context.mayClamp(),
          context,
        ),
      );
    }
    const value =
      isOld && !isSparse ? new ConstantValue(this, name, proto) : new Value(this, name, type, form);
    this.#values.set(name, value);
    if (this.#promised.has(name)) value.read(form, context.mayClamp());
  }

  #plan(node: onnx.NodeProto, inputs: readonly (Value | undefined)[]): NodePlan {
    const operator = operatorOf(node);
    const types = inputs.map((input) => input?.type ?? UNKNOWN);
    const planner = CONTROL_FLOW.get(operator);
    if (planner) return planner(node, types, this);
    if (operator === GRADIENT || node.attribute.some(({ g, graphs }) => g || graphs.length > 0)) {
      const where = `${quote(operator)} at node ${quote(node.name || (node.output[0] ?? ""))}`;
      throw unsupported(`${where} works on a graph whose types cannot be converted.`);
    }
    const plan = planNode(node, types, this.context);
    if (!INDIFFERENT.has(operator) || this.context.preciseNodes.has(node)) return plan;
    return { ...plan, inputs: inputs.map((input) => input?.ownForm ?? "original") };
  }

  #rewrite(node: onnx.NodeProto): void {
    const { context } = this;
    const operator = operatorOf(node);
    if (operator === "Constant") {
      this.nodes.push(node);
      this.#defineConstant(
        node.output[0],
        valuesOfConstant(node, context),
        Boolean(node.attribute[0].sparseTensor),
      );
      return;
    }
    const inputs = node.input.map((name) => (name ? this.#lookUp(name) : undefined));
    const plan = this.#plan(node, inputs);
    node.input = inputs.map(
      (input, at) => input?.read(plan.inputs[at] ?? "original", context.mayClamp(node, at)) ?? "",
    );
    if (plan.retypes) retypeAttribute(node, plan.retypes, context);
    this.nodes.push(node);
    const outputs = node.output.map((name, at) =>
      name ? this.#defineOutput(node, at, plan.outputs[at]) : undefined,
    );

    const isOld = (value?: Value) => value?.type.element === context.conversion.from;
    const readsOld = inputs.some((input, at) => isOld(input) && plan.inputs[at] === "original");
    const writesOld = outputs.some((output) => isOld(output) && output?.ownForm === "original");
    if ((readsOld && operator !== "Cast") || writesOld) {
      context.report.kept[operator] = (context.report.kept[operator] ?? 0) + 1;
    }
  }

  #defineOutput(node: onnx.NodeProto, position: number, planned: Product | undefined): Value {
    const name = node.output[position];
    const type = firstKnown(planned?.type, this.#declared.get(name));
    const form = planned?.form ?? "original";
    const needsCast = this.#promised.has(name) && form !== this.productOf(type).form;
    if (needsCast) node.output[position] = this.context.names.next(name);
    const value = new Value(this, name, type, form, node.output[position]);
    if (needsCast) value.read("converted");
    this.#values.set(name, value);
    return value;
  }
}
