// Packing has two phases. While segments are prepared, lowerings only ask for the forms that they
// want. `load` then finds room for all of them, or refuses, and streams each constant from its
// source into place.

import type { DataType, Tensor } from "@sardonyx/core";
import {
  asBytes,
  borrowing,
  type Group,
  isDense,
  type Origin,
  originOf,
  peek,
  restride,
  storageOf,
  WeightCache,
} from "@sardonyx/core/internal";
import {
  byteLengthOf,
  denseView,
  isFloat,
  type PlanRunOptions,
  type Value,
} from "@sardonyx/core/plugin";
import type { Host } from "./host.ts";
import { compute } from "./lowering/steps.ts";
import type { Cut, Packing } from "./memory/packer.ts";
import type { Workspace } from "./memory/workspace.ts";
import type { PlanBuilder } from "./plan/builder.ts";
import { copied } from "./plan/copy.ts";
import type { SegmentPlanner } from "./plan/segment-planner.ts";
import { newBlock, SLOTS, type View } from "./plan/view.ts";

export type { Packing };

/** For a packing that keeps the order of the first axis. */
export const BY_ROWS: readonly Cut[] = [{ axis: 0, quantum: 1, rows: 1 }];
/** A smaller constant is copied in at once. */
const LEAST_STAGED_BYTES = 2 ** 20;

function keyOf({ layout: { dims, strides, offset } }: Origin, form: string): string {
  return `${form} ${dims} ${strides} ${offset}`;
}

/** What a constant shares with its reshaped and transposed twins. */
function identityOf(constant: Tensor): object {
  return storageOf(constant) ?? originOf(constant).source.data;
}

/**
 * The constants of a session in the host's memory, each once for every form that kernels need it
 * in. They go by where their elements are stored, so a weight and a reshaped or transposed twin of
 * it can share a form.
 */
export class Weights {
  readonly host: Host;
  readonly #workspace: Workspace;
  readonly #forms = new WeightCache<View>();
  /** Finding a constant by its origin takes longer. */
  readonly #plain = new WeightCache<View>();
  readonly #surveys = new WeightCache<{ readonly finding: unknown }>();
  /** The identities of the constants that the node in preparation has seen to. */
  readonly #seenTo = new Set<object>();
  readonly #preparations = new Set<() => unknown>();
  /**
   * The constants that `load` brings into the host's memory, once it has found room for the packed
   * forms.
   */
  readonly #sourcesToKeep: Tensor[] = [];
  /** What `load` does once all is prepared. It is undefined afterwards. */
  #lastSteps: (() => unknown)[] | undefined = [];

  constructor(workspace: Workspace) {
    this.host = workspace.host;
    this.#workspace = workspace;
  }

  /** A constant as it is. */
  plain(tensor: Tensor): View {
    return this.#plain.obtain(tensor, "", () => {
      const { type, dims, size } = tensor;
      const origin = originOf(tensor);
      const { source, layout } = origin;
      if (source.type !== type || source.size !== size || !isDense(layout)) {
        return this.stored(
          origin,
          `plain ${type}`,
          (plan, view) => copied(plan, withType(plan, view, type)),
          BY_ROWS,
        );
      }
      const isStaged = storageOf(source) || byteLengthOf(type, size) >= LEAST_STAGED_BYTES;
      const storage = isStaged
        ? this.derived(source, "bytes", () => asBytes(source), copied, BY_ROWS).storage
        : this.#upload(source);
      return restride({ type, storage }, denseView(dims));
    });
  }

  /** Packs something that is made from a constant. It should be `recomputed` if it is large. */
  derived(
    constant: Tensor,
    form: string,
    derive: () => Tensor,
    pack: Packing,
    cuts: readonly Cut[] = [],
  ): View {
    const identity = identityOf(constant);
    this.#seenTo.add(identity);
    return this.#forms.obtain(identity, form, () =>
      this.#workspace.packer.request(originOf(derive()), pack, cuts),
    );
  }

  /** Packs elements in the type that they are stored in. */
  stored(origin: Origin, form: string, pack: Packing, cuts: readonly Cut[] = []): View {
    const identity = identityOf(origin.source);
    this.#seenTo.add(identity);
    return this.#forms.obtain(identity, keyOf(origin, form), () =>
      this.#workspace.packer.request(origin, pack, cuts),
    );
  }

  /** What `stored` has made, if it has. */
  find(origin: Origin, form: string): View | undefined {
    return this.#forms.find(identityOf(origin.source), keyOf(origin, form));
  }

  /** An operand in a packed form: packed once if it is a constant, and otherwise in every run. */
  packed(value: Value, form: string, pack: Packing): (plan: SegmentPlanner) => View {
    const { constant } = value;
    if (!constant) return (plan) => pack(plan, plan.viewOf(value));
    const view = this.stored(originOf(constant), form, (plan, source) =>
      pack(plan, withType(plan, source, constant.type)),
    );
    return () => view;
  }

  /** Finds something out about a constant, once. The finding must not hold its elements. */
  survey<T>(constant: Tensor, question: string, look: (tensor: Tensor) => T): T {
    return this.#surveys.obtain(constant, question, () => ({ finding: peek(constant, look) }))
      .finding as T;
  }

  /** Puts off the preparation of a group's head until the weights are loaded or a plan is made. */
  prepareLater({ head, tail }: Group, prepare: () => unknown): void {
    this.#preparations.add(() => {
      this.#seenTo.clear();
      prepare();
      for (const node of head ? [head, ...tail] : tail) {
        for (const input of node.inputs) if (input?.constant) this.#foreseePlain(input.constant);
        this.#seenTo.clear();
      }
    });
  }

  /** A look-up shares the packed form of a product, so all are prepared before any is planned. */
  prepareAll(): void {
    for (const prepare of this.#preparations) {
      this.#preparations.delete(prepare);
      prepare();
    }
  }

  /**
   * For a stored constant: `request` asks, once all nodes are prepared, for the form that plans
   * will want.
   */
  foresee(constant: Tensor | undefined, request: (constant: Tensor) => unknown): void {
    if (!constant || !storageOf(constant)) return;
    this.#seenTo.add(identityOf(constant));
    this.#lastSteps?.push(() => request(constant));
  }

  /** Holds a stored constant in the host's memory, for a form that only some shapes need. */
  keepSource(constant: Tensor | undefined): void {
    this.foresee(constant, (source) => this.#sourcesToKeep.push(source));
  }

  /** Prepares the nodes, finds room for all their weights, and only then reads and packs those. */
  async load(options: PlanRunOptions): Promise<void> {
    for (const prepare of this.#preparations) {
      await options.pause();
      await borrowing(prepare);
    }
    this.#preparations.clear();
    for (const step of this.#lastSteps ?? []) await step();
    this.#lastSteps = undefined;
    const { packer } = this.#workspace;
    packer.place(packer.pending);
    for (const source of this.#sourcesToKeep.splice(0)) {
      await options.pause();
      await storageOf(source)?.keep();
    }
    await packer.fill(packer.pending, options);
  }

  /**
   * A stored constant that its node does not pack is read as it is. Plans also look into integers,
   * such as zero points.
   */
  #foreseePlain(constant: Tensor): void {
    if (!storageOf(constant) || this.#seenTo.has(identityOf(constant))) return;
    if (isFloat(constant.type)) this.foresee(constant, () => this.plain(constant));
    else this.keepSource(constant);
  }

  #upload(tensor: Tensor): View["storage"] {
    const { address, bytes } = this.#workspace.upload(tensor).allocation;
    return newBlock(SLOTS.absolute, address, bytes);
  }
}

function withType(plan: PlanBuilder, view: View, type: DataType): View {
  return view.type === type ? view : compute(plan, view, [], type);
}
