import type { Tensor } from "@sardonyx/core";
import { denseView, type Value } from "@sardonyx/core/plugin";
import type { Host } from "./host.ts";
import type { SimdBuffer, Workspace } from "./memory/workspace.ts";
import { PlanBuilder } from "./plan/builder.ts";
import type { SegmentPlanner } from "./plan/segment-planner.ts";
import { newBlock, restride, SLOTS, type View } from "./plan/view.ts";

/** Emits the commands that rearrange an operand, and returns the new, dense temporary that they write. */
export type Packing = (plan: PlanBuilder, source: View) => View;

/** The constants of a session in the host's memory, each once for every form that kernels need it in. */
export class Weights {
  readonly host: Host;
  readonly #workspace: Workspace;
  readonly #forms = new Map<Tensor, Map<string, SimdBuffer>>();

  constructor(workspace: Workspace) {
    this.host = workspace.host;
    this.#workspace = workspace;
  }

  /** A constant as it is. */
  plain(tensor: Tensor): View {
    return viewOf(this.#obtain(tensor, "plain", () => this.#workspace.upload(tensor)));
  }

  /** Something that is made from a constant on the host, and packed. */
  derived(constant: Tensor, form: string, derive: () => Tensor, pack: Packing): View {
    return viewOf(this.#obtain(constant, form, () => this.#packNow(derive(), pack)));
  }

  /** An operand in a packed form: packed now if it is a constant, and otherwise in every run. */
  packed(value: Value, form: string, pack: Packing): (plan: SegmentPlanner) => View {
    const { constant } = value;
    if (!constant) return (plan) => pack(plan, plan.viewOf(value));
    const buffer = this.#obtain(constant, form, () => this.#packNow(constant, pack));
    return () => viewOf(buffer);
  }

  #obtain(tensor: Tensor, form: string, create: () => SimdBuffer): SimdBuffer {
    const forms = this.#forms.get(tensor) ?? new Map<string, SimdBuffer>();
    const buffer = forms.get(form) ?? create();
    this.#forms.set(tensor, forms.set(form, buffer));
    return buffer;
  }

  #packNow(tensor: Tensor, pack: Packing): SimdBuffer {
    const builder = new PlanBuilder(this.#workspace);
    builder.addOutput(pack(builder, builder.addInput(tensor.type, tensor.dims)));
    const plan = builder.finish();
    const source = this.#workspace.upload(tensor);
    try {
      return plan.runAtOnce([source])[0];
    } finally {
      this.#workspace.dispose(source);
      plan.dispose();
    }
  }
}

function viewOf({ type, dims, allocation }: SimdBuffer): View {
  return restride({ type, block: newBlock(SLOTS.absolute, allocation.address, allocation.bytes) }, denseView(dims));
}
