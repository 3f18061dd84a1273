import type { GraphNode } from "@sardonyx/core";
import type { GraphDraft } from "../graph/draft.ts";
import { broadcastUpgrades } from "./broadcast.ts";
import { experimentalUpgrades } from "./experimental.ts";
import { mathsUpgrades } from "./maths.ts";
import { mlUpgrades } from "./ml.ts";
import { movementUpgrades } from "./movement.ts";
import { normalisationUpgrades } from "./normalisation.ts";
import { OldNode, type Upgrades } from "./old-node.ts";
import { recurrentUpgrades } from "./recurrent.ts";
import { samplingUpgrades } from "./sampling.ts";

/**
 * An operator is in one family at most. One that is in none has only gained types, or things with
 * neutral defaults.
 */
export const FAMILIES: Readonly<Record<string, readonly Upgrades[]>> = {
  "": [
    broadcastUpgrades,
    experimentalUpgrades,
    mathsUpgrades,
    movementUpgrades,
    normalisationUpgrades,
    recurrentUpgrades,
    samplingUpgrades,
  ],
  "ai.onnx.ml": [mlUpgrades],
};

/** Until opset 6, many operators had `consumed_inputs`, a hint about reusing memory. */
const FIRST_WITHOUT_HINTS = 6;

/**
 * Adds a node to a graph in its operator's newest form, with any other nodes and constants that
 * this takes.
 */
export function addUpgraded(origin: GraphNode, draft: GraphDraft): void {
  const { operator, domain = "", opset = Number.MAX_SAFE_INTEGER } = origin;
  const families = Object.hasOwn(FAMILIES, domain) ? FAMILIES[domain] : [];
  const upgrades = families.find((family) => Object.hasOwn(family, operator))?.[operator] ?? [];
  const node = new OldNode(draft, origin);
  if (domain === "" && opset < FIRST_WITHOUT_HINTS) delete node.attributes.consumed_inputs;
  for (const [before, apply] of upgrades) if (opset < before) apply(node);
  const { inputs, outputs, attributes } = node;
  draft.nodes.push({ ...origin, operator: node.operator, inputs, outputs, attributes });
}
