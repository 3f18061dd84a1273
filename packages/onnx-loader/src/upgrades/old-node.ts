import {
  type AttributeValue,
  type Graph,
  type GraphNode,
  type SardonyxError,
  Tensor,
} from "@sardonyx/core";
import { printable, quote } from "@sardonyx/core/plugin";
import { invalid } from "../errors.ts";
import type { GraphDraft } from "../graph/draft.ts";

type Attributes = Record<string, AttributeValue | undefined>;
export type Integer = number | bigint;

/** Changes a node that was written for an opset below `before`. */
export type Upgrade = readonly [before: number, apply: (node: OldNode) => void];

/** By operator, in the order of their versions. */
export type Upgrades = Readonly<Record<string, readonly Upgrade[]>>;

/** The `before` of an operator that has no place in the newest opset. */
export const REMOVED = Number.POSITIVE_INFINITY;

/** The same upgrades for each of the operators in a space-separated list. */
export function each(operators: string, ...upgrades: Upgrade[]): Upgrades {
  return Object.fromEntries(operators.split(" ").map((operator) => [operator, upgrades]));
}

const isInteger = (value: unknown) => typeof value === "bigint" || Number.isInteger(value);
const isNumber = (value: unknown) => typeof value === "number";
const isText = (value: unknown) => typeof value === "string";
const listOf = (fits: (value: unknown) => boolean) => (value: unknown) =>
  Array.isArray(value) && value.every(fits);

interface Kinds {
  integer: number;
  integers: readonly Integer[];
  number: number;
  numbers: readonly number[];
  string: string;
  strings: readonly string[];
  graph: Graph;
}

const FITS: Record<keyof Kinds, (value: unknown) => boolean> = {
  integer: Number.isInteger,
  integers: /* @__PURE__ */ listOf(isInteger),
  number: isNumber,
  numbers: /* @__PURE__ */ listOf(isNumber),
  string: isText,
  strings: /* @__PURE__ */ listOf(isText),
  graph: (value) => Array.isArray((value as Graph).nodes),
};

/**
 * Adds nodes and constants to a graph. They carry the name of `origin`, so that messages lead back
 * to the model.
 */
export class Builder {
  readonly draft: GraphDraft;
  readonly origin: GraphNode;

  constructor(draft: GraphDraft, origin: GraphNode) {
    this.draft = draft;
    this.origin = origin;
  }

  fresh(): string {
    return this.draft.names.next(this.origin.name ?? "");
  }

  /** Adds a node in its newest form. */
  add(
    operator: string,
    inputs: readonly string[],
    outputs: readonly string[],
    attributes: Attributes = {},
  ): void {
    const { name, opset } = this.origin;
    this.draft.nodes.push({ operator, domain: "", name, opset, inputs, outputs, attributes });
  }

  /** Adds a node in its newest form, and returns the name of its one output. */
  op(operator: string, inputs: readonly string[], attributes?: Attributes): string {
    const output = this.fresh();
    this.add(operator, inputs, [output], attributes);
    return output;
  }

  constant(tensor: Tensor): string {
    const name = this.fresh();
    this.draft.addConstant(name, tensor);
    return name;
  }

  /** An int64 vector, such as axes or a shape. */
  ints(values: readonly Integer[]): string {
    return this.constant(new Tensor("int64", values));
  }

  /** An int64 of rank 0. */
  int(value: Integer): string {
    return this.constant(new Tensor("int64", [value], []));
  }

  /** A constant of the same type as the value `like`, which only core can know. */
  floatsLike(like: string, values: readonly number[], dims: readonly number[] = []): string {
    return this.op("CastLike", [this.constant(new Tensor("float32", values, dims)), like]);
  }
}

/** A node on its way to its operator's newest form. */
export class OldNode extends Builder {
  operator: string;
  inputs: string[];
  outputs: string[];
  attributes: Attributes;

  constructor(draft: GraphDraft, origin: GraphNode) {
    super(draft, origin);
    this.operator = origin.operator;
    this.inputs = [...origin.inputs];
    this.outputs = [...origin.outputs];
    this.attributes = { ...origin.attributes };
  }

  /** The name of an input that must be there. */
  input(index: number): string {
    if (this.inputs[index]) return this.inputs[index];
    throw this.fault(`input ${index} is missing`);
  }

  /** Removes an attribute and returns its value. */
  take<K extends keyof Kinds>(name: string, kind: K): Kinds[K] | undefined {
    const value = this.attributes[name];
    delete this.attributes[name];
    if (value === undefined || FITS[kind](value)) return value as Kinds[K] | undefined;
    throw this.fault(`attribute "${name}" is not of the type ${kind}`);
  }

  takeRequired<K extends keyof Kinds>(name: string, kind: K): Kinds[K] {
    const value = this.take(name, kind);
    if (value === undefined) throw this.fault(`attribute "${name}" is missing`);
    return value;
  }

  /** Sets an input that the old form did not have. */
  addInput(index: number, name: string): void {
    if (this.inputs[index]) {
      throw this.fault(`it has ${this.inputs.length} inputs, which is too many for its opset`);
    }
    while (this.inputs.length < index) this.inputs.push("");
    this.inputs[index] = name;
  }

  /** Turns an attribute that is a list of integers into an input, if the node has it. */
  moveToInput(name: string, index: number): void {
    const values = this.take(name, "integers");
    if (values) this.addInput(index, this.ints(values));
  }

  /**
   * Makes this another operator's node. Attributes that no upgrade took stay, so that core refuses
   * them.
   */
  become(operator: string, inputs: string[], attributes?: Attributes): void {
    this.operator = operator;
    this.inputs = inputs;
    this.attributes = { ...this.attributes, ...attributes };
  }

  /** Puts a node between one of this node's outputs and its readers, if the output is there. */
  follow(
    index: number,
    operator: string,
    otherInputs: readonly string[],
    attributes?: Attributes,
  ): void {
    const final = this.outputs[index];
    if (!final) return;
    this.outputs[index] = this.fresh();
    this.add(operator, [this.outputs[index], ...otherInputs], [final], attributes);
  }

  fault(problem: string): SardonyxError {
    const { operator, opset, name = "" } = this.origin;
    return invalid(`${printable(operator)} (opset ${opset}) at node ${quote(name)}: ${problem}.`);
  }
}
