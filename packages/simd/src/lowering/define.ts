import type { DataType } from "@sardonyx/core";
import type { InputSpec, Node, NodeOf, Operator, TypedOperator } from "@sardonyx/core/plugin";
import { ENUMS } from "../commands/schema.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { Weights } from "../weights.ts";
import type { Link } from "./links.ts";

export const FLOAT32: readonly DataType[] = ["float32"];
export const INTEGERS: readonly DataType[] = ["int64", "int32", "uint32", "int16", "uint16", "int8", "uint8"];
/** What the kernels that convert to a wide type can read. */
export const CONVERTIBLE: readonly DataType[] = ENUMS.Type;
/** What the kernels that only move elements can. */
export const MOVABLE: readonly DataType[] = [
  ...CONVERTIBLE,
  ...(["uint64", "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "float8e8m0"] as const),
];

/** Emits a node's commands and binds its outputs. It takes the links that it fuses off the front of `tail`. */
export type Lower = (plan: SegmentPlanner, tail: Link[]) => void;

interface Rules<N> {
  /** The types that it takes for its main input. */
  readonly types: readonly DataType[];
  /** Which input is the main one. The default is the first. */
  readonly mainInput?: number;
  /** Whether it can fuse the elementwise nodes after it. */
  readonly takesTail?: boolean;
  /** What it lacks for this node, such as "has no indices output". */
  lacks?(node: N): string | false | undefined;
  /** Called once for a node. */
  prepare(node: N, weights: Weights): Lower;
}

export interface Lowering extends Rules<Node> {
  readonly operator: Operator;
}

type Unprepared<N> = Omit<Rules<N>, "prepare"> & { lower(plan: SegmentPlanner, node: N, tail: Link[]): void };

/** How one operator becomes commands. One with nothing to prepare gives `lower` in place of `prepare`. */
export function lowering<A, I extends readonly InputSpec[]>(
  operator: TypedOperator<A, I>,
  rules: NoInfer<Rules<NodeOf<A, I>> | Unprepared<NodeOf<A, I>>>,
): Lowering {
  if ("prepare" in rules) return { operator, ...rules };
  return { operator, ...rules, prepare: (node) => (plan, tail) => rules.lower(plan, node as NodeOf<A, I>, tail) };
}
