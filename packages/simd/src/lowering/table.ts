import { KernelTable, typeSet } from "@sardonyx/core/internal";
import type { Node } from "@sardonyx/core/plugin";
import { attention } from "./attention.ts";
import { blockProduct } from "./block-product.ts";
import { cacheUpdates } from "./cache.ts";
import { convolution } from "./convolution.ts";
import { type Lowering, MOVABLE } from "./define.ts";
import { dynamicQuantise } from "./dynamic-quantise.ts";
import { indexedElements } from "./elements.ts";
import { elementwise } from "./elementwise.ts";
import { expertProduct } from "./experts.ts";
import { forest } from "./forest.ts";
import { fourierTransforms } from "./fourier.ts";
import { gathers } from "./gather.ts";
import { integerConvolutions } from "./integer-convolution.ts";
import { integerProducts } from "./integer-matmul.ts";
import { linearAttention } from "./linear-attention.ts";
import { products } from "./matmul.ts";
import { movements } from "./movement.ts";
import { normalisations } from "./normalise.ts";
import { columnsToImage, convTranspose } from "./overlap-add.ts";
import { pools } from "./pool.ts";
import { quantisations } from "./quantise.ts";
import { recurrences } from "./recurrent.ts";
import { reductions } from "./reduce.ts";
import { regionPools } from "./regions.ts";
import { resize } from "./resize.ts";
import { samplings } from "./sample.ts";
import { searches } from "./search.ts";
import { selections } from "./select.ts";
import { slices } from "./slices.ts";

const ALL: readonly Lowering[] = [
  ...elementwise,
  ...products,
  convolution,
  convTranspose,
  columnsToImage,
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
  expertProduct,
  attention,
  forest,
  ...slices,
  ...indexedElements,
  ...regionPools,
  ...samplings,
  ...searches,
  ...fourierTransforms,
  ...cacheUpdates,
  linearAttention,
  resize,
];
const TABLE = new KernelTable(ALL, { movable: typeSet(MOVABLE), noun: "kernel" });

/** Undefined for a view, which needs no kernel. */
export function loweringOf(node: Node): Lowering | undefined {
  return TABLE.kernelOf(node);
}

/**
 * True if the kernels can run a node, or else why not, in the name of the backend that hosts them.
 */
export function supportsNode(node: Node, backend: string): true | string {
  return TABLE.supports(node, backend);
}
