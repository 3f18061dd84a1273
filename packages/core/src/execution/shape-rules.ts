// The layers of a model repeat, and so do its shapes. Nodes with the same operator, attributes and
// parameters are of one kind, and within a plan the rule of a kind runs once for each set of input
// shapes.

import { KeyMaker } from "../graph/keys.ts";
import { type Fact, isParameter, type Node, type Value } from "../graph/typed-graph.ts";
import { type Dims, sameDims } from "../tensor/dims.ts";
import type { Planner } from "./planner.ts";

/** A kind with more sets of shapes than this is not worth searching. */
const MOST_REMEMBERED = 12;

interface Rule {
  readonly node: Node;
  readonly isEvaluated: boolean;
  readonly kind: number;
  /** The positions of the inputs that are not constants. */
  readonly varying: readonly number[];
}

function areAlike(a: Fact, b: Fact): boolean {
  return a === b || (a.constant === b.constant && sameDims(a.dims as Dims, b.dims as Dims));
}

/** Finds the shapes of a stage's nodes, and evaluates its shape arithmetic. */
export class ShapeRules {
  readonly #rules: readonly Rule[];

  constructor(nodes: readonly Node[], isShapeArithmetic: (node: Node) => boolean) {
    const keys = new KeyMaker();
    const kinds = new Map<string, number>();
    this.#rules = nodes.map((node) => {
      const isEvaluated = isShapeArithmetic(node);
      const operands = node.inputs.map((input, index) => {
        if (!input?.constant) return input?.type;
        return isEvaluated || isParameter(node, index)
          ? keys.of(input.constant)
          : `${input.type}[${input.dims}]`;
      });
      const key = `${keys.ofSettings(node)} ${isEvaluated} ${operands.join(" ")}`;
      if (!kinds.has(key)) kinds.set(key, kinds.size);
      const varying = node.inputs.flatMap((input, index) =>
        input && !input.constant ? [index] : [],
      );
      return { node, isEvaluated, kind: kinds.get(key) as number, varying };
    });
  }

  apply(planner: Planner): void {
    const byKind: Node[][] = [];
    const visited: Node[] = [];
    for (const rule of this.#rules) {
      byKind[rule.kind] ??= [];
      const earlier = byKind[rule.kind];
      const twin = findTwin(planner, rule, earlier);
      if (twin) {
        planner.copyFacts(twin, rule.node);
        continue;
      }
      planner.visit(rule.node, rule.isEvaluated ? "contents" : "dims");
      visited.push(rule.node);
      if (earlier.length < MOST_REMEMBERED) earlier.push(rule.node);
    }
    for (const node of visited) planner.checkOutputsFit(node);
  }
}

function findTwin(
  { factOf }: Planner,
  { node, varying }: Rule,
  earlier: readonly Node[],
): Node | undefined {
  for (const other of earlier) {
    let matched = 0;
    for (const index of varying) {
      if (!areAlike(factOf(node.inputs[index] as Value), factOf(other.inputs[index] as Value))) {
        break;
      }
      matched++;
    }
    if (matched === varying.length) return other;
  }
  return undefined;
}
