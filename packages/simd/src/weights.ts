import type { Tensor } from "@sardonyx/core";
import { restride, WeightCache } from "@sardonyx/core/internal";
import { denseView, type Value } from "@sardonyx/core/plugin";
import type { Host } from "./host.ts";
import type { SimdBuffer, Workspace } from "./memory/workspace.ts";
import { PlanBuilder } from "./plan/builder.ts";
import type { SegmentPlanner } from "./plan/segment-planner.ts";
import { newBlock, SLOTS, type View } from "./plan/view.ts";

/** Emits the commands that rearrange an operand, and returns the new, dense temporary that they write. */
export type Packing = (plan: PlanBuilder, source: View) => View;

/** The constants of a session in the host's memory, each once for every form that kernels need it in. */
export class Weights {
  readonly host: Host;
  readonly #workspace: Workspace;
  readonly #forms = new WeightCache<View>();

  constructor(workspace: Workspace) {
    this.host = workspace.host;
    this.#workspace = workspace;
  }

  /** A constant as it is. */
  plain(tensor: Tensor): View {
    return this.#forms.obtain(tensor, "plain", () => viewOf(this.#workspace.upload(tensor)));
  }

  /** Something that is made from a constant on the host, and packed. */
  derived(constant: Tensor, form: string, derive: () => Tensor, pack: Packing): View {
    return this.#forms.obtain(constant, form, () => this.#packNow(derive(), pack));
  }

  /** An operand in a packed form: packed now if it is a constant, and otherwise in every run. */
  packed(value: Value, form: string, pack: Packing): (plan: SegmentPlanner) => View {
    const { constant } = value;
    if (!constant) return (plan) => pack(plan, plan.viewOf(value));
    const view = this.#forms.obtain(constant, form, () => this.#packNow(constant, pack));
    return () => view;
  }

  #packNow(tensor: Tensor, pack: Packing): View {
    const builder = new PlanBuilder(this.#workspace);
    builder.addOutput(pack(builder, builder.addInput(tensor)));
    const plan = builder.finish();
    const source = this.#workspace.upload(tensor);
    try {
      return viewOf(plan.runAtOnce([source])[0]);
    } finally {
      this.#workspace.dispose(source);
      plan.dispose();
    }
  }
}

function viewOf({ type, dims, allocation }: SimdBuffer): View {
  return restride({ type, storage: newBlock(SLOTS.absolute, allocation.address, allocation.bytes) }, denseView(dims));
}
