import type { Tensor } from "@sardonyx/core";
import { type GpuAccess, prepareWalk } from "@sardonyx/core/internal";
import type {
  Device,
  Node,
  PlanRunOptions,
  PreparedSegment,
  Segment,
  StartOptions,
} from "@sardonyx/core/plugin";
import { Constants } from "./gpu/constants.ts";
import type { Context } from "./gpu/context.ts";
import { Faults } from "./gpu/faults.ts";
import { Memory } from "./gpu/memory.ts";
import { Readback } from "./gpu/readback.ts";
import { Tensors, type WebgpuBuffer } from "./gpu/tensors.ts";
import { declinesWeights, prepareGroups } from "./plan/groups.ts";
import { type Resources, WebgpuPlan } from "./plan/plan.ts";
import { SegmentPlanner } from "./plan/segment-planner.ts";
import type { Storage } from "./plan/view.ts";
import { Weights } from "./plan/weights.ts";

/**
 * Shaders on a processor beat neither wasm nor, once compiling and reading back are counted, cpu.
 */
const SOFTWARE_PRIORITY = -1;

/**
 * A session's share of a GPUDevice. It submits all work at once, so the queue's order is that of
 * its calls.
 */
export class WebgpuDevice implements Device<WebgpuBuffer> {
  readonly priority: number | undefined;
  readonly gpu: GpuAccess<WebgpuBuffer>;
  readonly #context: Context;
  readonly #resources: Resources;
  readonly #weights: Weights;

  constructor(context: Context, options: StartOptions) {
    const memory = new Memory(context, options);
    const faults = new Faults(memory);
    const readback = new Readback(memory, faults);
    const tensors = new Tensors(memory, readback);
    this.#context = context;
    this.#resources = { memory, faults, readback, tensors, constants: new Constants(memory) };
    this.#weights = new Weights(context.traits);
    this.priority = context.isSoftware ? SOFTWARE_PRIORITY : undefined;
    this.gpu = {
      device: context.device,
      bufferOf: ({ allocation }) => allocation.buffer,
      copyFrom: (source, tensor) =>
        memory.apart(() => tensors.copyFrom(source as GPUBuffer, tensor)),
    };
  }

  supports(node: Node): true | string {
    return declinesWeights(node, this.#context.traits) ?? true;
  }

  prepare(segment: Segment): PreparedSegment<WebgpuBuffer> {
    const { traits } = this.#context;
    const walk = prepareWalk<Storage, SegmentPlanner>(segment, prepareGroups(segment, traits));
    this.#weights.foresee(segment);
    return {
      plan: (operandOf) => {
        const planner = new SegmentPlanner(traits, this.#weights, operandOf);
        walk(planner);
        return new WebgpuPlan(this.#resources, planner);
      },
    };
  }

  async loadWeights({ pause }: Pick<PlanRunOptions, "pause">): Promise<void> {
    const { constants, memory } = this.#resources;
    const missing = this.#weights.all.filter((weight) => !constants.isLoaded(weight));
    memory.checkRoomForWeights(missing.reduce((sum, { bytes }) => sum + bytes, 0));
    await constants.load(missing, pause);
    await memory.check();
  }

  checkRoomForWeights(bytes: number): void {
    this.#resources.memory.checkRoomForWeights(bytes);
  }

  upload(tensor: Tensor): WebgpuBuffer {
    return this.#resources.tensors.upload(tensor);
  }

  download(buffer: WebgpuBuffer): Promise<Tensor> {
    return this.#resources.tensors.download(buffer);
  }

  prefetch(buffer: WebgpuBuffer): void {
    this.#resources.tensors.prefetch(buffer);
  }

  resize(buffer: WebgpuBuffer, axis: number, kept: number, size: number): WebgpuBuffer {
    return this.#resources.tensors.resize(buffer, axis, kept, size);
  }

  dispose(buffer: WebgpuBuffer): void {
    this.#resources.tensors.dispose(buffer);
  }

  async settle(): Promise<void> {
    this.#resources.memory.endRun();
    await this.#resources.readback.read([]);
  }

  release(): void {
    this.#resources.memory.release();
  }
}
