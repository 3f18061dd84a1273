// The order of the rewrites. Folding precedes fusion, since patterns need their constants. Fusion
// is one pass, while folding and expansion take turns until neither finds more.

import type { PlanRunOptions, Supporter } from "../backends/contract.ts";
import { applyRewrite, dropDeadNodes, type Rewrite } from "../graph/edit.ts";
import { capturesOf, graphsIn, type Node, type TypedGraph } from "../graph/typed-graph.ts";
import { recogniseAttention } from "./attention.ts";
import { foldAffineIntoConv } from "./conv-affine.ts";
import { expandAlways, expandForBackends } from "./expand.ts";
import { unflattenSoftmax } from "./flattened-softmax.ts";
import { type Folder, foldLargeConstants, foldSmallConstants } from "./fold-constants.ts";
import { recogniseGelu } from "./gelu.ts";
import { recogniseHardSwish } from "./hard-swish.ts";
import { inlineKnownBranch } from "./known-branch.ts";
import { absorbLayerNormBias, recogniseLayerNorm } from "./layer-norm.ts";
import { mergeTwins } from "./merge-twins.ts";
import { dropNoOp } from "./no-ops.ts";
import { foldPadIntoConv } from "./pad-into-conv.ts";
import { fuseQuantisedProducts } from "./quantised-products.ts";
import { recogniseRmsNorm } from "./rms-norm.ts";
import { closeStftPhaseAtPi } from "./stft-phase.ts";
import { recogniseSwish } from "./swish.ts";
import { widenHalfFloats } from "./widen.ts";

export interface RewriteContext {
  readonly backends: readonly Supporter[];
  readonly folder: Folder;
  readonly pause: PlanRunOptions["pause"];
}

function firstOf(...rewrites: Rewrite[]): Rewrite {
  return (node, build) => {
    for (const rewrite of rewrites) {
      const result = rewrite(node, build);
      if (result) return result;
    }
    return undefined;
  };
}

const fuse = firstOf(
  recogniseLayerNorm,
  absorbLayerNormBias,
  recogniseRmsNorm,
  unflattenSoftmax,
  recogniseGelu,
  recogniseSwish,
  recogniseHardSwish,
  foldAffineIntoConv,
  foldPadIntoConv,
  closeStftPhaseAtPi,
);

function repeat(graph: TypedGraph, rewrite: Rewrite): boolean {
  let hasChanged = false;
  while (applyRewrite(graph, rewrite)) hasChanged = true;
  return hasChanged;
}

/**
 * The rewrites that need no backend. `isStrict` makes invalid constants and shapes an error at
 * once.
 */
export function simplify(graph: TypedGraph, isStrict: boolean): void {
  repeat(graph, firstOf(dropNoOp, expandAlways, foldSmallConstants(isStrict), inlineKnownBranch));
}

async function fold(graph: TypedGraph, context: RewriteContext, isStrict: boolean): Promise<void> {
  do {
    await context.pause();
    simplify(graph, isStrict);
    await context.pause();
    applyRewrite(graph, fuseQuantisedProducts(context.backends));
  } while (await foldLargeConstants(graph, context.folder, isStrict));
}

/** Tells a node's bodies what folding has revealed about the values that they capture. */
function shareCapturedFacts(node: Node): void {
  const captured = capturesOf(node, node.inputs);
  for (const body of Object.values(node.bodies)) {
    for (const [index, input] of capturesOf(node, body.inputs).entries()) {
      input.dims = captured[index]?.dims;
      input.constant = captured[index]?.constant;
    }
  }
}

async function optimise(
  graph: TypedGraph,
  context: RewriteContext,
  isStrict: boolean,
): Promise<void> {
  await fold(graph, context, isStrict);
  applyRewrite(graph, firstOf(fuse, recogniseAttention(context.backends)));
  await context.pause();
  while (repeat(graph, expandForBackends(context.backends))) await fold(graph, context, isStrict);
  // It comes last, since a pattern is not recognised once something else reads a part of it.
  applyRewrite(graph, mergeTwins());
  for (const node of graph.nodes) {
    shareCapturedFacts(node);
    for (const body of Object.values(node.bodies)) await optimise(body, context, false);
  }
}

/** Rewrites a graph and its bodies, in place, into what the backends will run. */
export async function rewriteGraph(graph: TypedGraph, context: RewriteContext): Promise<void> {
  for (const part of graphsIn(graph)) {
    dropDeadNodes(part);
    repeat(part, expandAlways);
    widenHalfFloats(part);
  }
  await optimise(graph, context, true);
}
