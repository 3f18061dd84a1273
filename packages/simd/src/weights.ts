import type { DataType, Tensor } from "@sardonyx/core";
import { type Origin, originOf, restride, WeightCache } from "@sardonyx/core/internal";
import { bytesOf, denseView, fromBytes, type Value } from "@sardonyx/core/plugin";
import type { Host } from "./host.ts";
import { compute } from "./lowering/steps.ts";
import type { SimdBuffer, Workspace } from "./memory/workspace.ts";
import { PlanBuilder } from "./plan/builder.ts";
import { copied } from "./plan/copy.ts";
import type { SegmentPlanner } from "./plan/segment-planner.ts";
import { newBlock, SLOTS, type View } from "./plan/view.ts";

/** Emits the commands that rearrange an operand, and returns the new, dense temporary that they write. */
export type Packing = (plan: PlanBuilder, source: View) => View;

function keyOf({ layout: { dims, strides, offset } }: Origin, form: string): string {
  return `${form} ${dims} ${strides} ${offset}`;
}

/** A constant's bytes as a vector, which shares them. */
export function asBytes(tensor: Tensor): Tensor {
  const bytes = bytesOf(tensor);
  return fromBytes("uint8", bytes, [bytes.length]);
}

/**
 * The constants of a session in the host's memory, each once for every form that kernels need it in. They go by where
 * their elements are stored, so a weight and a reshaped or transposed twin of it can share a form.
 */
export class Weights {
  readonly host: Host;
  readonly #workspace: Workspace;
  readonly #forms = new WeightCache<View>();
  /** Finding a constant by its origin takes longer. */
  readonly #plain = new WeightCache<View>();

  constructor(workspace: Workspace) {
    this.host = workspace.host;
    this.#workspace = workspace;
  }

  /** A constant as it is. */
  plain(tensor: Tensor): View {
    return this.#plain.obtain(tensor, "", () => {
      const origin = originOf(tensor);
      if (origin.source === tensor) return viewOf(this.#workspace.upload(tensor));
      return this.stored(origin, `plain ${tensor.type}`, (plan, source) =>
        copied(plan, withType(plan, source, tensor.type)),
      );
    });
  }

  /** Something that is made from a constant on the host, and packed. */
  derived(constant: Tensor, form: string, derive: () => Tensor, pack: Packing): View {
    return this.#forms.obtain(originOf(constant).source.data, form, () => this.#packNow(originOf(derive()), pack));
  }

  /** Packs elements in the type that they are stored in. */
  stored(origin: Origin, form: string, pack: Packing): View {
    return this.#forms.obtain(origin.source.data, keyOf(origin, form), () => this.#packNow(origin, pack));
  }

  /** What `stored` has made, if it has. */
  find(origin: Origin, form: string): View | undefined {
    return this.#forms.find(origin.source.data, keyOf(origin, form));
  }

  /** An operand in a packed form: packed now if it is a constant, and otherwise in every run. */
  packed(value: Value, form: string, pack: Packing): (plan: SegmentPlanner) => View {
    const { constant } = value;
    if (!constant) return (plan) => pack(plan, plan.viewOf(value));
    const view = this.stored(originOf(constant), form, (plan, source) =>
      pack(plan, withType(plan, source, constant.type)),
    );
    return () => view;
  }

  #packNow({ source, layout }: Origin, pack: Packing): View {
    const builder = new PlanBuilder(this.#workspace);
    builder.addOutput(pack(builder, restride(builder.addInput(source), layout)));
    const plan = builder.finish();
    let uploaded: SimdBuffer | undefined;
    try {
      uploaded = this.#workspace.upload(source);
      return viewOf(plan.runAtOnce([uploaded])[0]);
    } finally {
      if (uploaded) this.#workspace.dispose(uploaded);
      plan.dispose();
      this.#workspace.dropArena();
    }
  }
}

function withType(plan: PlanBuilder, view: View, type: DataType): View {
  return view.type === type ? view : compute(plan, view, [], type);
}

function viewOf({ type, dims, allocation }: SimdBuffer): View {
  return restride({ type, storage: newBlock(SLOTS.absolute, allocation.address, allocation.bytes) }, denseView(dims));
}
