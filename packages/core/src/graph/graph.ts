// A model as plain data, with values named by strings. It is all that a loader must produce.

import type { ValueType } from "../tensor/data-types.ts";
import type { Tensor } from "../tensor/tensor.ts";

/**
 * A model as plain data, which is what loaders make. Every node is in its operator's newest form.
 */
export interface Graph {
  readonly inputs: readonly ValueInfo[];
  readonly outputs: readonly ValueInfo[];
  /** A constant that is also listed in `inputs` is that input's default. */
  readonly constants: ReadonlyMap<string, Tensor>;
  /** In any order. */
  readonly nodes: readonly GraphNode[];
}

export interface ValueInfo {
  readonly name: string;
  /** Required of a model's inputs. */
  readonly type?: ValueType;
  /** A symbolic size is its name, or "?" if it has none. Left out where the rank is unknown. */
  readonly dims?: readonly (number | string)[];
}

export interface GraphNode {
  readonly operator: string;
  /** Left out or empty for ai.onnx. */
  readonly domain?: string;
  readonly name?: string;
  /** The opset that the model was written for. Only messages use it. */
  readonly opset?: number;
  /** An empty name is an omitted input or output. */
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
  readonly attributes?: Readonly<Record<string, AttributeValue | undefined>>;
}

type AttributeItem = number | bigint | boolean | string | Tensor | Graph;
export type AttributeValue = AttributeItem | readonly AttributeItem[];

export function isGraph(value: unknown): value is Graph {
  const graph = value as Partial<Graph> | null | undefined;
  return (
    Array.isArray(graph?.nodes) &&
    Array.isArray(graph.inputs) &&
    Array.isArray(graph.outputs) &&
    !!graph.constants
  );
}

/** The subgraphs in a node's attributes, by attribute name. */
export function subgraphsOf(node: GraphNode): [string, Graph][] {
  return Object.entries(node.attributes ?? {}).filter((entry): entry is [string, Graph] =>
    isGraph(entry[1]),
  );
}
