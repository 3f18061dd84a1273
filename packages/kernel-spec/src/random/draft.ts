import { type DataType, type GraphNode, Tensor } from "@sardonyx/core";
import type { Dims, Node, Operand, Operator } from "@sardonyx/core/plugin";
import type { Tolerance } from "../compare.ts";
import { type Range, randomTensor } from "./values.ts";

/** A whole number from `min` to `max`, both included. */
export type Draw = (min: number, max: number) => number;

export interface DraftValue extends Operand {
  readonly name: string;
}

export type Attributes = NonNullable<GraphNode["attributes"]>;
type Inputs = readonly (DraftValue | undefined)[];

/** Adds nodes to a draft, and returns the model's outputs. */
export type Family = (draft: Draft) => readonly DraftValue[];

/** A random model and its feeds, while a family builds them. */
export class Draft {
  readonly nodes: GraphNode[] = [];
  readonly constants: Map<string, Tensor> = new Map();
  readonly feeds: Map<string, Tensor> = new Map();
  /** For float32 outputs. Families keep values near 1, so this is a few hundred roundings. */
  tolerance: Tolerance = { absolute: 2e-5, relative: 2e-5 };
  /** Draws a choice that shapes the model. */
  readonly int: Draw;
  /** Draws a size that may differ between the runs of one session. */
  readonly size: Draw;
  readonly #seeds: { readonly constants: number; readonly feeds: number };
  #count = 0;

  constructor(int: Draw, size: Draw) {
    this.int = int;
    this.size = size;
    this.#seeds = { constants: int(0, 2 ** 20), feeds: size(0, 2 ** 20) };
  }

  pick<const T>(choices: readonly T[]): T {
    return choices[this.int(0, choices.length - 1)];
  }

  /** True once in `odds` times. */
  chance(odds = 2): boolean {
    return this.int(1, odds) === odds;
  }

  list<T>(length: number, item: (index: number) => T): T[] {
    return Array.from({ length }, (_, index) => item(index));
  }

  shuffle<T>(items: readonly T[]): T[] {
    const left = [...items];
    return items.map(() => left.splice(this.int(0, left.length - 1), 1)[0]);
  }

  /** An axis, which may count from the end. */
  axis(rank: number): number {
    return this.int(0, rank - 1) - (this.chance() ? rank : 0);
  }

  /**
   * Small sizes, but for one that is long enough to fill several vectors and leave a tail. The
   * first one varies.
   */
  dims(leastRank: number, greatestRank: number): number[] {
    const rank = this.int(leastRank, greatestRank);
    const long = this.int(0, rank);
    return this.list(rank, (axis) =>
      (axis === 0 ? this.size : this.int)(1, axis === long ? 41 : 5),
    );
  }

  feed(dims: Dims, type: DataType = "float32", range?: Range): DraftValue {
    const name = this.#newName();
    this.feeds.set(name, randomTensor(type, dims, this.#seeds.feeds + this.#count, range));
    return { name, type, dims };
  }

  /** A constant more often than not, and otherwise a feed. */
  weight(dims: Dims, type: DataType = "float32", range?: Range): DraftValue {
    return this.chance(3) ? this.feed(dims, type, range) : this.fixed(dims, type, range);
  }

  /** A constant of random elements. */
  fixed(dims: Dims, type: DataType = "float32", range?: Range): DraftValue {
    return this.constant(randomTensor(type, dims, this.#seeds.constants - this.#count, range));
  }

  /** Weights that keep a sum of `depth` products near 1. */
  filter(dims: Dims, depth: number): DraftValue {
    const max = 2 / Math.sqrt(depth);
    return this.weight(dims, "float32", { min: -max, max });
  }

  constant(tensor: Tensor): DraftValue {
    const name = this.#newName();
    this.constants.set(name, tensor);
    return { name, type: tensor.type, dims: tensor.dims, constant: tensor };
  }

  ints(values: readonly number[]): DraftValue {
    return this.constant(new Tensor("int64", values));
  }

  scalar(value: number): DraftValue {
    return this.constant(new Tensor("float32", [value], []));
  }

  op(operator: Operator, inputs: Inputs, attributes: Attributes = {}): DraftValue {
    return this.ops(operator, inputs, attributes, 1)[0];
  }

  /** Adds a node. The operator's own rules give the types and dims of its outputs. */
  ops(
    operator: Operator,
    inputs: Inputs,
    attributes: Attributes,
    outputCount: number,
  ): DraftValue[] {
    const outputs = this.list(outputCount, () => this.#newName());
    const { name, domain } = operator;
    this.nodes.push({
      operator: name,
      domain,
      inputs: inputs.map((input) => input?.name ?? ""),
      outputs,
      attributes,
    });
    const parsed = Object.fromEntries(
      Object.entries(operator.attributes).map(([name, spec]) => [
        name,
        spec.parse(attributes[name]) ?? spec.fallback,
      ]),
    );
    // These rules read nothing of a node but its number of outputs.
    const node = { outputs } as unknown as Node;
    const types = operator.types?.(inputs, parsed, node) ?? outputs.map(() => inputs[0]?.type);
    const shapes = operator.shapes?.(inputs, parsed, node) ?? [];
    return outputs.map((name, index) => ({
      name,
      type: types[index] as DataType,
      dims: shapes[index] as Dims,
    }));
  }

  #newName(): string {
    return `v${this.#count++}`;
  }
}
