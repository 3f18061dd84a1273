// Analysis turns a loader's plain graph, whose values are names, into a typed graph, whose values
// are linked objects. Whatever breaks ONNX's rules is found here, so that later passes can trust
// the graph.

import { check, OperandError, quote, SardonyxError } from "../errors.ts";
import { MAX_RANK, UNKNOWN } from "../tensor/dims.ts";
import { parseAttributes } from "./attributes.ts";
import { settleBodies } from "./bodies.ts";
import { createNode, type NodeDraft } from "./builder.ts";
import { describeNode } from "./describe.ts";
import { type Graph, type GraphNode, subgraphsOf, type ValueInfo } from "./graph.ts";
import { checkInputTypes } from "./inputs.ts";
import type { Operator } from "./operator.ts";
import { Dependencies, nameOf } from "./order.ts";
import {
  type Fact,
  factOf,
  type Node,
  newGraph,
  newValue,
  type TypedGraph,
  type Value,
} from "./typed-graph.ts";

export interface Analysis {
  /**
   * If some operators are unknown, only the part that does not depend on them, so that its faults
   * can be listed too.
   */
  readonly graph: TypedGraph;
  /** The nodes whose operator is unknown. */
  readonly unknown: readonly GraphNode[];
}

type FindOperator = (domain: string, name: string) => Operator | undefined;

/**
 * Resolves names, checks every node, and infers types and dims. `inputs` are those of the graph's
 * that will be fed.
 */
export function analyse(
  source: Graph,
  inputs: readonly ValueInfo[],
  findOperator: FindOperator,
): Analysis {
  const scope = new Scope(source, findOperator, new Dependencies(), true);
  const graph = scope.analyse(inputs.map((input) => newValue(input.name, declaredFact(input))));
  const unknown = findUnknown(source, findOperator);
  if (unknown.length === 0) checkOutputTypes(source.outputs, graph.outputs);
  return { graph, unknown };
}

function invalid(message: string): SardonyxError {
  return new SardonyxError("INVALID_MODEL", message);
}

export function describeSource(node: GraphNode): string {
  const operator = { name: node.operator, domain: node.domain ?? "" };
  return describeNode({ name: nameOf(node), opset: node.opset, operator });
}

function findUnknown({ nodes }: Graph, findOperator: FindOperator): GraphNode[] {
  return nodes.flatMap((node) => [
    ...(findOperator(node.domain ?? "", node.operator) ? [] : [node]),
    ...subgraphsOf(node).flatMap(([, subgraph]) => findUnknown(subgraph, findOperator)),
  ]);
}

function declaredFact({ name, type, dims }: ValueInfo): Fact {
  if (!type) throw invalid(`Input ${quote(name)} has no type.`);
  return {
    type,
    dims: type.includes("<")
      ? undefined
      : dims?.map((size) => (typeof size === "number" ? size : UNKNOWN)),
  };
}

function checkOutputTypes(declared: readonly ValueInfo[], outputs: readonly Value[]): void {
  // An optional output may be given a plain value.
  const plain = (type: string) => type.replace(/^optional<(.*)>$/, "$1");
  for (const [index, { name, type }] of declared.entries()) {
    if (type && plain(type) !== plain(outputs[index].type)) {
      throw invalid(
        `Output ${quote(name)} is declared as ${type}, but the graph computes ${outputs[index].type}.`,
      );
    }
  }
}

function withoutTrailingOmissions(names: readonly string[]): readonly string[] {
  return names.slice(0, names.findLastIndex(Boolean) + 1);
}

/**
 * The names of one graph. A name is defined as `null` if its value depends on an unknown operator.
 */
class Scope {
  readonly #source: Graph;
  readonly #findOperator: FindOperator;
  readonly #dependencies: Dependencies;
  readonly #isOutermost: boolean;
  readonly #values = new Map<string, Value | null>();
  readonly #nodes: Node[] = [];

  constructor(
    source: Graph,
    findOperator: FindOperator,
    dependencies: Dependencies,
    isOutermost: boolean,
  ) {
    this.#findOperator = findOperator;
    this.#source = source;
    this.#dependencies = dependencies;
    this.#isOutermost = isOutermost;
  }

  analyse(inputs: Value[], captures: readonly Value[] = []): TypedGraph {
    for (const input of inputs) this.#define(input.name, input);
    for (const [name, tensor] of this.#source.constants) {
      if (!this.#values.has(name)) this.#define(name, newValue(name, factOf(tensor)));
    }
    // A name that this graph defines hides the outer one, which a sibling body may still read.
    const produced = new Set(
      captures.length > 0 ? this.#source.nodes.flatMap((node) => node.outputs) : [],
    );
    for (const capture of captures) {
      if (!this.#values.has(capture.name) && !produced.has(capture.name)) {
        this.#define(capture.name, capture);
      }
    }

    let isComplete = true;
    for (const source of this.#dependencies.sorted(this.#source.nodes)) {
      const node = this.#analyseNode(source);
      if (node) this.#nodes.push(node);
      else isComplete = false;
      for (const [index, name] of source.outputs.entries()) {
        if (name) this.#define(name, node?.outputs[index] ?? null);
      }
    }
    const outputs = this.#source.outputs.map(({ name }) =>
      this.#lookUp(name, () => "The graph's output list"),
    );
    const kept = isComplete ? (outputs as Value[]) : this.#nodes.flatMap((node) => node.outputs);
    return newGraph([...inputs, ...captures], kept, this.#nodes);
  }

  #define(name: string, value: Value | null): void {
    if (this.#values.has(name)) throw invalid(`The value ${quote(name)} is defined twice.`);
    const rank = value?.dims?.length ?? 0;
    if (rank > MAX_RANK) {
      throw new SardonyxError(
        "UNSUPPORTED_MODEL",
        `The value ${quote(name)} has rank ${rank}. The limit is ${MAX_RANK}.`,
      );
    }
    this.#values.set(name, value);
  }

  #lookUp(name: string, describeReader: () => string): Value | null {
    const value = this.#values.get(name);
    if (value !== undefined) return value;
    throw invalid(
      `${describeReader()} reads ${quote(name)}, which no input, initializer or node defines.`,
    );
  }

  #analyseNode(source: GraphNode): Node | undefined {
    const lookUp = (name: string) =>
      name ? this.#lookUp(name, () => describeSource(source)) : undefined;
    const inputs = withoutTrailingOmissions(source.inputs).map(lookUp);
    const captureNames = this.#dependencies.capturesOf(source);
    const captures = captureNames.map(lookUp);
    const operator = this.#findOperator(source.domain ?? "", source.operator);
    const hasUnknownBody = subgraphsOf(source).some(
      ([, body]) => findUnknown(body, this.#findOperator).length > 0,
    );
    if (!operator || hasUnknownBody || inputs.includes(null) || captures.includes(null)) {
      return undefined;
    }
    try {
      const outputNames = withoutTrailingOmissions(source.outputs);
      check(outputNames.length > 0, "it has no output");
      const attributes = parseAttributes(operator.attributes, source.attributes ?? {});
      const draft = {
        name: nameOf(source),
        opset: source.opset,
        operator,
        attributes,
        inputs: inputs as Value[],
      };
      const withBodies = this.#addBodies(draft, source, captureNames, captures as Value[]);
      if (!withBodies.bodies) return createNode(draft, outputNames, this.#isOutermost);
      const node = createNode(withBodies, outputNames);
      settleBodies(node, this.#isOutermost);
      return node;
    } catch (error) {
      throw error instanceof OperandError
        ? invalid(`${describeSource(source)}: ${error.message}.`)
        : error;
    }
  }

  #addBodies(
    draft: NodeDraft,
    source: GraphNode,
    names: readonly string[],
    captures: readonly Value[],
  ): NodeDraft {
    const subgraphs = subgraphsOf(source);
    if (subgraphs.length === 0) return draft;
    checkInputTypes(draft.operator.inputs, draft.inputs);
    const facts = draft.operator.bodyInputs?.(draft.inputs, draft.attributes) ?? [];
    const bodies: Record<string, TypedGraph> = {};
    for (const [attribute, body] of subgraphs) {
      const count = body.inputs.length;
      check(
        count === facts.length,
        () => `its ${attribute} has ${count} inputs, but gets ${facts.length}`,
      );
      const inputs = body.inputs.map(({ name }, index) => newValue(name, facts[index]));
      const captured = captures.map((capture, index) => newValue(names[index], capture));
      bodies[attribute] = new Scope(body, this.#findOperator, this.#dependencies, false).analyse(
        inputs,
        captured,
      );
    }
    return {
      ...draft,
      inputs: [...draft.inputs, ...captures],
      bodies,
      captureCount: captures.length,
    };
  }
}
