// The recorded list of a segment for one set of shapes. A steady run only encodes it again: its
// pipelines, uniforms and bind groups are at hand, and its buffers come from the pool.

import { blameOperands } from "@sardonyx/core/internal";
import type { Node, OperandOf, Plan, PlanRunOptions } from "@sardonyx/core/plugin";
import { type Constant, type Constants, countParts } from "../gpu/constants.ts";
import type { Check, Faults } from "../gpu/faults.ts";
import type { Allocation, Memory } from "../gpu/memory.ts";
import { bindBuffers, type Pipeline, type Shader } from "../gpu/pipelines.ts";
import type { Readback } from "../gpu/readback.ts";
import { timePasses } from "../gpu/stopwatch.ts";
import type { Tensors, WebgpuBuffer } from "../gpu/tensors.ts";
import type { Dispatch } from "./builder.ts";
import type { SegmentPlanner } from "./segment-planner.ts";
import { assignSlots, type Slots } from "./slots.ts";
import { type Step, toSteps, toSubmits } from "./steps.ts";
import type { Storage, View } from "./view.ts";
import { constantOf } from "./weights.ts";

/** A step keeps several, since kept tensors that are fed back alternate between buffers. */
const MOST_BIND_GROUPS = 4;
/** So many may wait in the queue. A longer run stays cancellable. */
const MOST_QUEUED_SUBMITS = 4;
/** About what a step takes here and in the driver. */
const STEP_BYTES = 4096;

/** What the plans of a session share. */
export interface Resources {
  readonly memory: Memory;
  readonly constants: Constants;
  readonly tensors: Tensors;
  readonly faults: Faults;
  readonly readback: Readback;
}

type BufferOf = (storage: Storage) => GPUBuffer;

function blaming(check: Check, [node]: readonly Node[], operandOf: OperandOf): Check {
  return (value, size) => {
    try {
      check(value, size);
    } catch (error) {
      throw blameOperands(error, node, operandOf);
    }
  };
}

export class WebgpuPlan implements Plan<WebgpuBuffer> {
  readonly footprint: number;
  readonly #resources: Resources;
  readonly #inputs: readonly Storage[];
  readonly #outputs: readonly View[];
  readonly #slots: Slots;
  readonly #submits: readonly Step[][];
  readonly #uniforms: Constant;
  readonly #constants: readonly Constant[];
  readonly #checks = new Map<number, Check>();
  readonly #pipelines = new Map<Shader, Pipeline>();
  /** Undefined once they are compiled. */
  #shaders: readonly Shader[] | undefined;

  constructor(
    resources: Resources,
    { inputs, outputs, dispatches, shaders, traits, bindings }: SegmentPlanner,
  ) {
    this.#resources = resources;
    this.#inputs = inputs;
    this.#outputs = outputs;
    this.#shaders = [...new Set([...shaders.values(), ...dispatches.map(({ shader }) => shader)])];

    const numberCheck = ({ check, nodes }: Dispatch) => {
      const number = check ? resources.faults.nextNumber() : 0;
      if (check) this.#checks.set(number, blaming(check, nodes, bindings.operandOf));
      return number;
    };
    const { steps, uniforms } = toSteps(dispatches, numberCheck);
    this.#submits = toSubmits(steps);
    this.#uniforms = constantOf(uniforms, "uniforms", traits);

    const given = new Set([...inputs, ...outputs.map(({ storage }) => storage)]);
    this.#slots = assignSlots(dispatches, (storage) => !storage.constant && !given.has(storage));
    const read = dispatches.flatMap(({ storages }) =>
      storages.flatMap(({ constant }) => constant ?? []),
    );
    this.#constants = steps.length > 0 ? [this.#uniforms, ...new Set(read)] : [];
    this.footprint = this.#ownConstants.reduce(
      (sum, { bytes }) => sum + 2 * bytes,
      steps.length * STEP_BYTES,
    );
  }

  get #ownConstants(): Constant[] {
    return this.#constants.filter(({ role }) => role !== "weight");
  }

  async run(inputs: readonly WebgpuBuffer[], options: PlanRunOptions): Promise<WebgpuBuffer[]> {
    const { memory, tensors } = this.#resources;
    await this.#prepare(options);
    memory.context.checkAlive();

    const given = new Map(this.#inputs.map((storage, index) => [storage, inputs[index]]));
    const made: WebgpuBuffer[] = [];
    const scratch: Allocation[] = [];
    try {
      for (const output of this.#outputs.filter(({ storage }) => !given.has(storage))) {
        made.push(tensors.allocate(output));
        given.set(output.storage, made[made.length - 1]);
      }
      for (const bytes of this.#slots.sizes) scratch.push(memory.take("scratch", bytes));
      const bufferOf: BufferOf = (storage) => {
        return (
          given.get(storage)?.allocation ?? scratch[this.#slots.slotOf.get(storage) as number]
        ).buffer;
      };
      await (options.onTime ? this.#profile(bufferOf, options) : this.#replay(bufferOf, options));
      return this.#outputs.map(({ storage }) => given.get(storage) as WebgpuBuffer);
    } catch (error) {
      for (const buffer of made) tensors.dispose(buffer);
      throw error;
    } finally {
      for (const allocation of scratch) memory.give(allocation);
    }
  }

  dispose(): void {
    for (const constant of this.#ownConstants) this.#resources.constants.forget(constant);
  }

  /** A constant is missing at the first run, and after a failure that it may have had a part in. */
  async #prepare({ pause }: PlanRunOptions): Promise<void> {
    const { memory, constants } = this.#resources;
    if (this.#shaders) {
      const compile = async (shader: Shader) =>
        this.#pipelines.set(shader, await memory.context.pipelines.obtain(shader));
      await Promise.all(this.#shaders.map(compile)).catch((error) => {
        memory.context.checkAlive();
        throw error;
      });
      this.#shaders = undefined;
    }
    const missing = this.#constants.filter((constant) => !constants.isLoaded(constant));
    if (missing.length > 0) await constants.load(missing, pause);
  }

  async #replay(bufferOf: BufferOf, { pause }: PlanRunOptions): Promise<void> {
    const { queue } = this.#resources.memory.context.device;
    const queued: Promise<unknown>[] = [];
    for (const steps of this.#submits) {
      if (queued.length >= MOST_QUEUED_SUBMITS) await queued.shift();
      await pause();
      this.#submit(steps, bufferOf);
      if (this.#submits.length > MOST_QUEUED_SUBMITS) {
        queued.push(queue.onSubmittedWorkDone().catch(() => {}));
      }
    }
  }

  /** Timestamps exist only at the ends of a pass, so each group of nodes gets its own. */
  async #profile(bufferOf: BufferOf, { onTime }: PlanRunOptions): Promise<void> {
    const { memory, readback } = this.#resources;
    const submits = toSubmits(this.#submits.flat(), true);
    const passes = submits.map((steps) => this.#submit.bind(this, steps, bufferOf));
    const times = await timePasses(memory, readback, passes);
    for (const [index, [{ dispatch }]] of submits.entries()) onTime?.(dispatch.nodes, times[index]);
  }

  #submit(
    steps: readonly Step[],
    bufferOf: BufferOf,
    timestampWrites?: GPUComputePassTimestampWrites,
  ): void {
    this.#resources.faults.expect(this.#checks);
    this.#resources.memory.watch((device) => {
      const encoder = device.createCommandEncoder();
      const pass = encoder.beginComputePass(timestampWrites && { timestampWrites });
      for (const step of steps) {
        const pipeline = this.#pipelines.get(step.dispatch.shader) as Pipeline;
        pass.setPipeline(pipeline.pipeline);
        pass.setBindGroup(0, this.#bind(step, pipeline, bufferOf));
        pass.dispatchWorkgroups(step.groups);
      }
      pass.end();
      device.queue.submit([encoder.finish()]);
    });
  }

  #bind({ dispatch, offset, bound }: Step, pipeline: Pipeline, bufferOf: BufferOf): GPUBindGroup {
    const { memory, constants, faults } = this.#resources;
    const buffers = [constants.bufferOf(this.#uniforms, 0)];
    for (const storage of dispatch.storages) {
      const { constant } = storage;
      if (!constant) buffers.push(bufferOf(storage));
      else {
        for (let part = 0; part < countParts(constant); part++) {
          buffers.push(constants.bufferOf(constant, part));
        }
      }
    }
    if (dispatch.check) buffers.push(faults.record.buffer);

    const known = bound.find((other) =>
      other.buffers.every((buffer, index) => buffer === buffers[index]),
    );
    if (known) return known.group;
    const [uniforms, ...others] = buffers;
    const resources = [
      { buffer: uniforms, offset, size: dispatch.uniformBytes },
      ...others.map((buffer) => ({ buffer })),
    ];
    const group = bindBuffers(memory.context.device, pipeline, resources);
    if (bound.unshift({ buffers, group }) > MOST_BIND_GROUPS) bound.pop();
    return group;
  }
}
