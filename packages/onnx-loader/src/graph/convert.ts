import type { AttributeValue, Graph, Tensor, ValueInfo } from "@sardonyx/core";
import { dataTypeOfCode, quote } from "@sardonyx/core/plugin";
import { invalid } from "../errors.ts";
import { onnx } from "../generated/onnx.js";
import type { Model } from "../model.ts";
import type { DecodedModel } from "../proto/decode.ts";
import { Densifier } from "../proto/sparse.ts";
import { tensorOf } from "../proto/tensor.ts";
import { valueInfoOf } from "../proto/types.ts";
import { namesOf } from "../proto/walk.ts";
import { addUpgraded } from "../upgrades/table.ts";
import { attributeValueOf } from "./attributes.ts";
import { constantOf } from "./constant.ts";
import { FreshNames, GraphDraft } from "./draft.ts";
import { type CallSite, Functions } from "./functions.ts";
import {
  type BoundAttribute,
  bindAttributes,
  deeper,
  domainOf,
  opsetsOf,
  type Scope,
  subgraphScope,
} from "./scope.ts";

const FIRST_IR_WITH_OPSETS = 3;
/**
 * An inlined node is named after its call and itself. Each part is cut to this, since calls nest
 * and repeat.
 */
const LONGEST_PART = 100;

type Tensors = ReadonlyMap<onnx.TensorProto, Tensor>;

/** `stored` has the tensors whose bytes are not in their messages. */
export function convertModel(proto: DecodedModel, fileSize: number, stored?: Tensors): Model {
  const irVersion = proto.irVersion?.toNumber() ?? 0;
  const opsets = opsetsOf(proto.opsetImport);
  if (irVersion > 0 && irVersion < FIRST_IR_WITH_OPSETS && !opsets.has("")) opsets.set("", 1);
  // The imports come after the graph, so a file that is cut there still decodes.
  if (opsets.size === 0) throw invalid("The model imports no opset. The file may be truncated.");

  const functions = new Functions(proto.functions, opsets, fileSize);
  const converter = new Converter(new FreshNames(namesOf(proto)), functions, stored);
  const graph = converter.graph(proto.graph, { opsets, rename: (name) => name }, 0);
  const producer = [proto.producerName, proto.producerVersion].filter(Boolean).join(" ");
  const props = Object.fromEntries(
    proto.metadataProps.map(({ key, value }) => [key ?? "", value ?? ""]),
  );
  return { ...graph, metadata: { irVersion, opsets: Object.fromEntries(opsets), producer, props } };
}

/**
 * Turns messages into core's plain graphs. It never changes a message: a function's body is read at
 * every call.
 */
class Converter {
  readonly #names: FreshNames;
  readonly #functions: Functions;
  readonly #densifier = new Densifier();
  readonly #tensors: Map<onnx.TensorProto | onnx.SparseTensorProto, Tensor>;
  #openCalls = 0;

  constructor(names: FreshNames, functions: Functions, stored: Tensors | undefined) {
    this.#names = names;
    this.#functions = functions;
    this.#tensors = new Map(stored);
  }

  graph(proto: onnx.GraphProto, outer: Scope, depth: number): Graph {
    const scope = subgraphScope(proto, outer, this.#names);
    const infoOf = (value: onnx.ValueInfoProto): ValueInfo => {
      const info = valueInfoOf(value);
      this.#spend(1 + (info.dims?.length ?? 0));
      return { ...info, name: scope.rename(info.name) };
    };
    this.#spend(
      1 + proto.initializer.length + proto.sparseInitializer.length + proto.valueInfo.length,
    );

    const initializers = new Map<string, Tensor>();
    for (const initializer of [...proto.initializer, ...proto.sparseInitializer]) {
      const name =
        initializer instanceof onnx.TensorProto ? initializer.name : initializer.values?.name;
      if (!name) throw invalid("An initializer has no name.");
      // Some exporters repeat an initializer. The last one counts, as in onnxruntime.
      initializers.set(scope.rename(name), this.#tensor(initializer));
    }
    // A subgraph gets its inputs by position, and nothing can feed one that has an initializer.
    const inputs = proto.input
      .map(infoOf)
      .filter(({ name }) => depth === 0 || !initializers.has(name));
    const outputs = proto.output.map(infoOf);
    const interior = proto.valueInfo.map(({ name, type }) => {
      return {
        name: scope.rename(name ?? ""),
        type: dataTypeOfCode(type?.tensorType?.elemType ?? 0),
      };
    });

    const draft = new GraphDraft(this.#names, inputs, [...interior, ...outputs]);
    for (const [name, tensor] of initializers) draft.constants.set(name, tensor);
    for (const node of proto.node) this.#addNode(node, scope, draft, depth);
    return draft.finish(outputs);
  }

  /** Only what calls repeat can outgrow the file. */
  #spend(amount: number): void {
    if (this.#openCalls > 0) this.#functions.spend(amount);
  }

  /** All calls of a function share its tensors. */
  #tensor(proto: onnx.TensorProto | onnx.SparseTensorProto): Tensor {
    let tensor = this.#tensors.get(proto);
    tensor ??= proto instanceof onnx.TensorProto ? tensorOf(proto) : this.#densifier.densify(proto);
    this.#tensors.set(proto, tensor);
    return tensor;
  }

  #addNode(proto: onnx.NodeProto, scope: Scope, draft: GraphDraft, depth: number): void {
    this.#spend(1 + proto.input.length + proto.output.length + proto.attribute.length);
    const ownName = proto.name || proto.output.find(Boolean) || "";
    const name = scope.call
      ? `${scope.call.name.slice(-LONGEST_PART)}/${ownName.slice(-LONGEST_PART)}`
      : ownName;
    const operator = proto.opType;
    if (!operator) throw invalid(`Node ${quote(name)} has no operator.`);
    const inputs = proto.input.map(scope.rename);
    const outputs = proto.output.map(scope.rename);
    const bound = bindAttributes(proto.attribute, scope);

    const definition = this.#functions.calledBy(proto);
    if (definition) {
      this.#inline(
        definition,
        { name, inputs, outputs, attributes: bound, caller: scope.call },
        draft,
        depth,
      );
      return;
    }
    const domain = domainOf(proto);
    const opset = scope.opsets.get(domain);
    if (domain === "" && !opset) {
      throw invalid(
        `Node ${quote(name)} is of the domain ai.onnx, but the model imports no opset for that.`,
      );
    }
    const attributes = Object.fromEntries(
      [...bound].map(([key, value]) => [key, this.#attribute(value, depth)]),
    );
    if (domain === "" && operator === "Constant") {
      if (inputs.length > 0 || outputs.length !== 1 || !outputs[0]) {
        throw invalid(`Constant at node ${quote(name)} must have no input and one output.`);
      }
      draft.addConstant(outputs[0], constantOf(attributes, name));
    } else addUpgraded({ operator, domain, name, opset, inputs, outputs, attributes }, draft);
  }

  #attribute({ proto, scope }: BoundAttribute, depth: number): AttributeValue {
    const value = attributeValueOf(proto, {
      tensor: (tensor) => this.#tensor(tensor),
      graph: (graph) => this.graph(graph, scope, deeper(depth)),
    });
    const items: readonly unknown[] = Array.isArray(value) ? value : [value];
    this.#spend(
      items.reduce<number>(
        (sum, item) => sum + 1 + (typeof item === "string" ? item.length >> 4 : 0),
        0,
      ),
    );
    return value;
  }

  #inline(definition: onnx.FunctionProto, site: CallSite, draft: GraphDraft, depth: number): void {
    const scope = this.#functions.enter(definition, site, draft);
    this.#openCalls++;
    for (const node of definition.node) this.#addNode(node, scope, draft, deeper(depth));
    this.#openCalls--;
  }
}
