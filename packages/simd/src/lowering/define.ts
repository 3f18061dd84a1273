import type { DataType } from "@sardonyx/core";
import { type KernelSignature, typeSet } from "@sardonyx/core/internal";
import type { InputSpec, Node, NodeOf, TypedOperator } from "@sardonyx/core/plugin";
import { ENUMS } from "../commands/constants.ts";
import type { SegmentPlanner } from "../plan/segment-planner.ts";
import type { Weights } from "../weights.ts";
import type { Link } from "./links.ts";

export const FLOAT32: readonly DataType[] = ["float32"];
export const INTEGERS: readonly DataType[] = [
  "int64",
  "int32",
  "uint32",
  "int16",
  "uint16",
  "int8",
  "uint8",
];
export const NUMBERS: readonly DataType[] = ["float32", "float64", ...INTEGERS];
/** What the kernels that convert to a wide type can read. */
export const CONVERTIBLE: readonly DataType[] = ENUMS.Type.filter((type) => type !== "uint64");
/** What the kernels that only move elements can. */
export const MOVABLE: readonly DataType[] = [
  ...CONVERTIBLE,
  ...([
    "uint64",
    "float8e4m3fn",
    "float8e4m3fnuz",
    "float8e5m2",
    "float8e5m2fnuz",
    "float8e8m0",
  ] as const),
];

/**
 * Emits a node's commands and binds its outputs. It returns how many links of `tail` it has fused.
 */
type Lower = (plan: SegmentPlanner, tail: readonly Link[]) => number;

export interface Lowering extends KernelSignature {
  /** Whether it can fuse the elementwise nodes after it. */
  readonly takesTail: boolean;
  /** Called once for a node. */
  prepare(node: Node, weights: Weights): Lower;
}

interface Signature<N> {
  /** The types that it takes for its main input. */
  readonly types: readonly DataType[];
  /** Which input is the main one. The default is the first. */
  readonly typedInput?: number;
  /** What the backend has in place of what this node needs, such as "no indices output". */
  limitation?(node: N): string | false | undefined;
}

/** A kernel that fuses nothing. One with nothing to prepare gives `lower` in place of `prepare`. */
type Plain<N> = Signature<N> &
  (
    | { prepare(node: N, weights: Weights): (plan: SegmentPlanner) => void }
    | { lower(plan: SegmentPlanner, node: N): void }
  );

type Fusing<N> = Signature<N> & { prepare(node: N, weights: Weights): Lower };

/** How an operator becomes commands, into which the elementwise nodes after it may be fused. */
export function fusingLowering<A, I extends readonly InputSpec[]>(
  operator: TypedOperator<A, I>,
  { types, typedInput = 0, limitation, prepare }: NoInfer<Fusing<NodeOf<A, I>>>,
): Lowering {
  const declines = (node: NodeOf<A, I>, backend: string) => {
    const limit = limitation?.(node);
    return limit && `${backend} has ${limit}`;
  };
  return { operator, types: typeSet(types), typedInput, takesTail: true, declines, prepare };
}

/** How an operator becomes commands. */
export function lowering<A, I extends readonly InputSpec[]>(
  operator: TypedOperator<A, I>,
  rules: NoInfer<Plain<NodeOf<A, I>>>,
): Lowering {
  const prepare = (node: NodeOf<A, I>, weights: Weights): Lower => {
    const lower =
      "prepare" in rules
        ? rules.prepare(node, weights)
        : (plan: SegmentPlanner) => rules.lower(plan, node);
    return (plan) => {
      lower(plan);
      return 0;
    };
  };
  return { ...fusingLowering(operator, { ...rules, prepare }), takesTail: false };
}
