import type { Rewrite } from "../graph/edit.ts";
import { KeyMaker } from "../graph/keys.ts";
import { runsInCore } from "../graph/operator.ts";
import type { Node } from "../graph/typed-graph.ts";

/**
 * Replaces a node with an earlier one that has the same operator, attributes and inputs. It
 * remembers the nodes that it has been offered, so it serves for one pass over one graph.
 */
export function mergeTwins(): Rewrite {
  const keys = new KeyMaker();
  const earlier = new Map<string, Node>();

  return (node) => {
    // Operators that core runs include all that have bodies, which may hold a random one.
    if (node.operator.isRandom || runsInCore(node.operator)) return undefined;
    const key = `${keys.ofSettings(node)} ${node.inputs.map((input) => keys.of(input?.constant ?? input))}`;
    const twin = earlier.get(key);
    if (!twin) earlier.set(key, node);
    return twin?.outputs;
  };
}
