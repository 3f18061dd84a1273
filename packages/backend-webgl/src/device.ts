import { SardonyxError, type Tensor } from "@sardonyx/core";
import { prepareWalk } from "@sardonyx/core/internal";
import type { Device, PreparedSegment, Segment } from "@sardonyx/core/plugin";
import { sharedContext } from "./gl/context.ts";
import { Memory, type WebglBuffer } from "./memory.ts";
import { prepareGroups } from "./plan/groups.ts";
import { WebglPlan } from "./plan/plan.ts";
import { SegmentPlanner } from "./plan/segment-planner.ts";
import type { Storage } from "./plan/view.ts";
import { Weights } from "./plan/weights.ts";

/**
 * Shaders on a processor beat neither wasm nor, once compiling and reading back are counted, cpu.
 */
const SOFTWARE_PRIORITY = -1;

/**
 * A session's share of the GPU. Its plans and weights hold nothing of WebGL's, so they outlive a
 * lost context.
 */
export class WebglDevice implements Device<WebglBuffer> {
  readonly priority: number | undefined;
  readonly #memoryLimit: number;
  readonly #weights = new Weights();
  #memory: Memory;

  constructor(memoryLimit: number) {
    this.#memoryLimit = memoryLimit;
    this.#memory = new Memory(sharedContext(), memoryLimit);
    this.priority = this.#memory.context.isSoftware ? SOFTWARE_PRIORITY : undefined;
  }

  get memory(): Memory {
    return this.#memory;
  }

  /** Moves to a new context if the old one has failed. */
  recover(): Memory {
    try {
      if (this.#memory.context.hasFailed) {
        this.#memory = new Memory(sharedContext(), this.#memoryLimit);
      }
      return this.#memory;
    } catch (cause) {
      const problem = "The WebGL context was lost, and the browser gives no new one.";
      throw new SardonyxError(
        "BACKEND_FAILED",
        `${problem} Try again, or create a session without "webgl".`,
        {
          cause,
        },
      );
    }
  }

  prepare(segment: Segment): PreparedSegment<WebglBuffer> {
    const walk = prepareWalk<Storage, SegmentPlanner>(segment, prepareGroups(segment));
    return {
      plan: (operandOf) => {
        const planner = new SegmentPlanner(this.#weights, operandOf);
        walk(planner);
        return new WebglPlan(this, planner);
      },
    };
  }

  upload(tensor: Tensor): WebglBuffer {
    return this.recover().upload(tensor);
  }

  download(buffer: WebglBuffer): Promise<Tensor> {
    return buffer.download();
  }

  prefetch(buffer: WebglBuffer): void {
    buffer.prefetch();
  }

  dispose(buffer: WebglBuffer): void {
    buffer.dispose();
  }

  release(): void {
    this.#memory.release();
  }
}
