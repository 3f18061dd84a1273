import type { Tensor } from "@sardonyx/core";
import { originOf, storageOf, WeightCache } from "@sardonyx/core/internal";
import { isParameter, type Segment } from "@sardonyx/core/plugin";
import { type Constant, countParts } from "../gpu/constants.ts";
import type { Traits } from "../gpu/context.ts";
import { bytesIn } from "../gpu/tensors.ts";
import type { Storage, View } from "./view.ts";

/**
 * A constant that no binding holds is split, into parts of a power of two so that a shift finds an
 * element's.
 */
export function constantOf(
  source: Tensor,
  role: Constant["role"],
  { bufferBytes }: Traits,
): Constant {
  const bytes = bytesIn(source);
  const partBytes = bytes <= bufferBytes ? bufferBytes : 2 ** Math.floor(Math.log2(bufferBytes));
  return { source, bytes, partBytes, role };
}

export function countBindings(weight: Tensor, traits: Traits): number {
  return countParts(constantOf(originOf(weight).source, "weight", traits));
}

/**
 * A session's constants. Each is stored once and as the model has it, however its readers transpose
 * or widen it.
 */
export class Weights {
  readonly all: Constant[] = [];
  readonly #traits: Traits;
  readonly #storages = new WeightCache<Storage>();

  constructor(traits: Traits) {
    this.#traits = traits;
  }

  /** Notes the weights that a segment will read. Its scalars are mostly uniforms. */
  foresee({ nodes }: Segment): void {
    for (const node of nodes) {
      for (const [index, input] of node.inputs.entries()) {
        if (input?.constant && input.constant.size > 1 && !isParameter(node, index)) {
          this.viewOf(input.constant);
        }
      }
    }
  }

  viewOf(tensor: Tensor): View {
    const { source, layout } = originOf(tensor);
    const storage = this.#storages.obtain(storageOf(source) ?? source, source.type, () => {
      const constant = constantOf(source, "weight", this.#traits);
      this.all.push(constant);
      return { type: source.type, bytes: constant.bytes, constant };
    });
    return { ...layout, type: tensor.type, storage };
  }
}
