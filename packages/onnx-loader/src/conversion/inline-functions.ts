import type { onnx } from "../generated/onnx.js";
import { type FreshNames, GraphDraft } from "../graph/draft.ts";
import { Functions } from "../graph/functions.ts";
import {
  type BoundAttribute,
  bindAttributes,
  deeper,
  opsetsOf,
  type Scope,
  subgraphScope,
} from "../graph/scope.ts";
import type { DecodedModel } from "../proto/decode.ts";
import { clone } from "../writing/clone.ts";
import { makeNode, makeOpsetImport } from "../writing/make.ts";

class Inliner {
  readonly #functions: Functions;
  readonly #names: FreshNames;

  constructor(functions: Functions, names: FreshNames) {
    this.#functions = functions;
    this.#names = names;
  }

  graph(proto: onnx.GraphProto, outer: Scope, depth: number): onnx.GraphProto {
    const scope = subgraphScope(proto, outer, this.#names);
    const graph = clone(proto);
    const sparse = graph.sparseInitializer.map(({ values }) => values);
    for (const value of [
      ...graph.input,
      ...graph.output,
      ...graph.valueInfo,
      ...graph.initializer,
      ...sparse,
    ]) {
      if (value?.name) value.name = scope.rename(value.name);
    }
    graph.node = graph.node.flatMap((node) => this.#nodes(node, scope, depth));
    return graph;
  }

  #nodes(proto: onnx.NodeProto, scope: Scope, depth: number): onnx.NodeProto[] {
    if (scope.call) {
      this.#functions.spend(1 + proto.input.length + proto.output.length + proto.attribute.length);
    }
    const inputs = proto.input.map(scope.rename);
    const outputs = proto.output.map(scope.rename);
    const attributes = bindAttributes(proto.attribute, scope);
    const definition = this.#functions.calledBy(proto);
    if (!definition) {
      const name = scope.call ? this.#names.next(proto.name || (proto.opType ?? "")) : proto.name;
      const attribute = [...attributes].map(([key, bound]) => this.#attribute(key, bound, depth));
      return [Object.assign(clone(proto), { name, input: inputs, output: outputs, attribute })];
    }

    const copies = new GraphDraft(this.#names, []);
    const site = {
      name: proto.name || (proto.opType ?? ""),
      inputs,
      outputs,
      attributes,
      caller: scope.call,
    };
    const inner = this.#functions.enter(definition, site, copies);
    return [
      ...definition.node.flatMap((node) => this.#nodes(node, inner, deeper(depth))),
      ...copies.nodes.map((copy) =>
        Object.assign(makeNode(copy.operator, copy.inputs, copy.outputs), { name: null }),
      ),
    ];
  }

  #attribute(name: string, { proto, scope }: BoundAttribute, depth: number): onnx.AttributeProto {
    const inline = (graph: onnx.GraphProto) => this.graph(graph, scope, deeper(depth));
    return Object.assign(clone(proto), {
      name,
      g: proto.g && inline(proto.g),
      graphs: proto.graphs.map(inline),
    });
  }
}

/**
 * Replaces each call by its function's body. A function has no types of its own: each call may need
 * other Casts.
 */
export function inlineFunctions(model: DecodedModel, names: FreshNames): void {
  if (model.functions.length === 0) return;
  const opsets = opsetsOf(model.opsetImport);
  const inliner = new Inliner(new Functions(model.functions, opsets, 0), names);
  model.graph = inliner.graph(model.graph, { opsets, rename: (name) => name }, 0);
  for (const [domain, version] of opsetsOf(
    model.functions.flatMap(({ opsetImport }) => opsetImport),
  )) {
    if (!opsets.has(domain)) model.opsetImport.push(makeOpsetImport(domain, version));
  }
  model.functions = [];
}
