import type { Rewrite } from "../graph/edit.ts";
import type { Node } from "../graph/typed-graph.ts";
import { bytesOf } from "../tensor/elements.ts";
import { Tensor } from "../tensor/tensor.ts";

/** Longer tensors and lists are equal only to themselves, so that no key grows with the weights. */
const MOST_COMPARED_ELEMENTS = 64;

/**
 * Replaces a node with an earlier one that has the same operator, attributes and inputs. It remembers the nodes that
 * it has been offered, so it serves for one pass over one graph.
 */
export function mergeTwins(): Rewrite {
  const identities = new Map<unknown, number>();
  const earlier = new Map<string, Node>();

  const keyOf = (item: unknown): string => {
    if (typeof item === "string") return JSON.stringify(item);
    if (typeof item !== "object") return Object.is(item, -0) ? "-0" : String(item);
    if (Array.isArray(item) && item.length <= MOST_COMPARED_ELEMENTS) return `[${item.map(keyOf)}]`;
    if (item instanceof Tensor && item.type !== "string" && item.size <= MOST_COMPARED_ELEMENTS) {
      return `${item.type}[${item.dims}](${bytesOf(item)})`;
    }
    if (!identities.has(item)) identities.set(item, identities.size);
    return `#${identities.get(item)}`;
  };

  return (node) => {
    const { operator, attributes, inputs, outputs } = node;
    // Operators that core runs include all that have bodies, which may hold a random one.
    if (operator.isRandom || operator.run) return undefined;
    const settings = Object.keys(operator.attributes).map((name) => keyOf(attributes[name]));
    const operands = inputs.map((input) => keyOf(input?.constant ?? input));
    const key = `${keyOf(operator)} ${outputs.length} ${settings} ${operands}`;
    const twin = earlier.get(key);
    if (!twin) earlier.set(key, node);
    return twin?.outputs;
  };
}
