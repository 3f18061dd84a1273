import type { Graph, GraphNode, Tensor, ValueInfo, ValueType } from "@sardonyx/core";
import { quote } from "@sardonyx/core/plugin";
import { invalid } from "../errors.ts";

const LONGEST_HINT = 64;

/** Makes names that differ from each other and from all of the model's. */
export class FreshNames {
  readonly #taken: ReadonlySet<string>;
  #count = 0;

  constructor(taken: ReadonlySet<string>) {
    this.#taken = taken;
  }

  next(hint: string): string {
    for (;;) {
      const name = `${hint.slice(0, LONGEST_HINT)}#${this.#count++}`;
      if (!this.#taken.has(name)) return name;
    }
  }
}

/** A graph that is being built. */
export class GraphDraft {
  readonly names: FreshNames;
  readonly nodes: GraphNode[] = [];
  readonly constants: Map<string, Tensor> = new Map();
  readonly #inputs: readonly ValueInfo[];
  readonly #inputNames: ReadonlySet<string>;
  readonly #declaredTypes: ReadonlyMap<string, ValueType | undefined>;

  constructor(
    names: FreshNames,
    inputs: readonly ValueInfo[],
    declared: readonly ValueInfo[] = [],
  ) {
    this.names = names;
    this.#inputs = inputs;
    this.#inputNames = new Set(inputs.map(({ name }) => name));
    this.#declaredTypes = new Map([...declared, ...inputs].map(({ name, type }) => [name, type]));
  }

  addConstant(name: string, tensor: Tensor): void {
    if (this.constants.has(name) || this.#inputNames.has(name)) {
      throw invalid(`The value ${quote(name)} is defined twice.`);
    }
    this.constants.set(name, tensor);
  }

  /** A constant of this graph that has been seen so far, and that no feed can replace. */
  fixedValueOf(name: string): Tensor | undefined {
    return this.#inputNames.has(name) ? undefined : this.constants.get(name);
  }

  declaredTypeOf(name: string): ValueType | undefined {
    return this.#declaredTypes.get(name) ?? this.constants.get(name)?.type;
  }

  finish(outputs: readonly ValueInfo[]): Graph {
    return { inputs: this.#inputs, outputs, constants: this.constants, nodes: this.nodes };
  }
}
