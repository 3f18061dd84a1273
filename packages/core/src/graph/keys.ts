import { bytesOf } from "../tensor/elements.ts";
import { Tensor } from "../tensor/tensor.ts";
import type { Node } from "./typed-graph.ts";

/** Longer tensors and lists are equal only to themselves, so that no key grows with the weights. */
const MOST_COMPARED_ELEMENTS = 64;

/**
 * Makes strings that are equal where the things are. Keys of different makers cannot be compared.
 */
export class KeyMaker {
  readonly #identities = new Map<unknown, number>();

  of(item: unknown): string {
    if (typeof item === "string") return JSON.stringify(item);
    if (typeof item !== "object") return Object.is(item, -0) ? "-0" : String(item);
    if (Array.isArray(item) && item.length <= MOST_COMPARED_ELEMENTS) {
      return `[${item.map((part) => this.of(part))}]`;
    }
    if (item instanceof Tensor && item.type !== "string" && item.size <= MOST_COMPARED_ELEMENTS) {
      return `${item.type}[${item.dims}](${bytesOf(item)})`;
    }
    if (!this.#identities.has(item)) this.#identities.set(item, this.#identities.size);
    return `#${this.#identities.get(item)}`;
  }

  /** All that a node does, apart from its inputs. */
  ofSettings({ operator, attributes, outputs }: Node): string {
    const settings = Object.keys(operator.attributes).map((name) => this.of(attributes[name]));
    return `${this.of(operator)} ${outputs.length} ${settings}`;
  }
}
