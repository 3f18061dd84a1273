import type { DataType } from "@sardonyx/core";
import { describeInput, type Node, type Operator } from "@sardonyx/core/plugin";
import { blockProduct } from "./block-product.ts";
import { convolutions } from "./convolution.ts";
import type { Lowering } from "./define.ts";
import { dynamicQuantise } from "./dynamic-quantise.ts";
import { elementwise } from "./elementwise.ts";
import { gathers } from "./gather.ts";
import { integerConvolutions } from "./integer-convolution.ts";
import { integerProducts } from "./integer-matmul.ts";
import { products } from "./matmul.ts";
import { movements } from "./movement.ts";
import { normalisations } from "./normalise.ts";
import { pools } from "./pool.ts";
import { quantisations } from "./quantise.ts";
import { recurrences } from "./recurrent.ts";
import { reductions } from "./reduce.ts";
import { resize } from "./resize.ts";
import { selections } from "./select.ts";

const ALL: readonly Lowering[] = [
  ...elementwise,
  ...products,
  ...convolutions,
  ...pools,
  ...reductions,
  ...selections,
  ...normalisations,
  ...recurrences,
  ...gathers,
  ...movements,
  ...quantisations,
  ...integerProducts,
  ...integerConvolutions,
  dynamicQuantise,
  blockProduct,
  resize,
];
const LOWERINGS = new Map<Operator, Lowering>(ALL.map((lowering) => [lowering.operator, lowering]));

/** For a node that is supported. */
export function loweringOf(node: Node): Lowering {
  return LOWERINGS.get(node.operator) as Lowering;
}

/** True if the kernels can run a node, or else why not, in the name of the backend that hosts them. */
export function supportsNode(node: Node, backend: string): true | string {
  const lowering = LOWERINGS.get(node.operator);
  if (!lowering) return `${backend} has no kernel for it`;
  const { types, mainInput = 0 } = lowering;
  if (!types.includes(node.inputs[mainInput]?.type as DataType)) {
    return `${describeInput(node, mainInput)}; ${backend} has ${types.join(", ")}`;
  }
  const lacking = lowering.lacks?.(node);
  return lacking ? `${backend} has ${lacking}` : true;
}
