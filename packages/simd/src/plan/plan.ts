// A plan is a finished command list for one set of shapes. It owns no buffers: a run finds room for
// its outputs, writes their addresses into the frame's slots, and hands the list to the host a
// slice at a time.

import type { Turns, TurnsResult } from "@sardonyx/core/internal";
import {
  byteLengthOf,
  check,
  type DeviceBuffer,
  type Dims,
  type Node,
  type Plan,
  type PlanRunOptions,
  resolveIndex,
} from "@sardonyx/core/plugin";
import { codeOf, ENUMS, type EnumOf, FRAME } from "../commands/constants.ts";
import { offsetsIn, wordsIn } from "../commands/layout.ts";
import { type Allocation, alignedSize } from "../memory/heap.ts";
import type { SimdBuffer, Workspace } from "../memory/workspace.ts";
import { TurnBuffers } from "./turn-buffers.ts";
import { type Block, SLOTS } from "./view.ts";

/** Consecutive commands: the byte offset at which they end, and their cost. */
export interface Slice {
  readonly end: number;
  readonly cost: number;
}

/** The commands of nodes that run as one. */
export interface GroupSlice extends Slice {
  readonly nodes: readonly Node[];
}

/** Names the node in an error about its operands. */
export type Blame = (error: unknown, node: Node) => unknown;

/** The last bytes of an output whose size depends on values hold that size. */
export const COUNT_BYTES = 8;

const FAULTS: Record<EnumOf<"Fault">, (value: number) => string> = {
  far_corners: (corner) =>
    `the corners of each region must be numbers within 2^31 pixels, but one is ${corner}`,
  batch_index: (index) => `batch index ${index} is out of range`,
  overlap_threshold: (threshold) => `iou_threshold ${threshold} is not from 0 to 1`,
};

interface PlannedOutput extends DeviceBuffer {
  /** Its dims with the size that its kernel finds unknown, if there is such a size. */
  readonly countedDims: Dims | undefined;
}

interface PlanImage {
  readonly commands: Int32Array;
  /** The blocks of weights that its first run must pack. */
  readonly pending: readonly Block[];
  readonly tables: readonly { readonly offset: number; readonly bytes: Uint8Array }[];
  readonly tableBytes: number;
  readonly groups: readonly GroupSlice[];
  readonly slices: readonly Slice[];
  readonly inputCount: number;
  readonly outputs: readonly PlannedOutput[];
  /**
   * What a run returns, by position among the inputs and then the outputs. A cache that grows in
   * place is an input.
   */
  readonly returned: readonly number[];
  readonly intermediateBytes: number;
  /** For each thread. */
  readonly scratchBytes: number;
  readonly blame: Blame;
}

/** What the objects of one group take. */
const GROUP_BYTES = 64;
/**
 * What starting a turn of a loop costs, and the most that a turn may cost to be kept from the other
 * threads.
 */
const TURN_COST = 10_000;
const MOST_INLINE_COST = 1_000_000;

/**
 * Touching more pages for the first time can take tens of milliseconds, however little is computed.
 * Such a run counts as long, so that a host that can keeps it off the event loop.
 */
const MOST_FRESH_BYTES = 2 ** 23;

const FRAME_WORDS = /* @__PURE__ */ wordsIn(FRAME);
const FRAME_FIELDS = /* @__PURE__ */ offsetsIn(FRAME.fields);

/** A command list in the host's memory: a frame, then the plan's tables, then its commands. */
export class SimdPlan implements Plan<SimdBuffer> {
  readonly #workspace: Workspace;
  readonly #image: Omit<PlanImage, "commands" | "tables" | "pending">;
  readonly #allocation: Allocation;
  readonly #tables: number;
  readonly #commands: number;
  #pending: readonly Block[];

  constructor(workspace: Workspace, { commands, tables, pending, ...image }: PlanImage) {
    this.#workspace = workspace;
    this.#image = image;
    this.#pending = pending;
    const { heap } = workspace;
    const frameBytes = alignedSize(
      4 * (FRAME_WORDS + SLOTS.firstInput + image.inputCount + image.outputs.length),
    );
    this.#allocation = heap.allocate(frameBytes + image.tableBytes + commands.byteLength);
    this.#tables = this.#allocation.address + frameBytes;
    this.#commands = this.#tables + image.tableBytes;
    for (const { offset, bytes } of tables) {
      heap.bytesAt(this.#tables + offset, bytes.length).set(bytes);
    }
    heap.words.set(commands, this.#commands / 4);
  }

  get footprint(): number {
    return this.#allocation.bytes + this.#image.groups.length * GROUP_BYTES;
  }

  async run(inputs: readonly SimdBuffer[], options: PlanRunOptions): Promise<SimdBuffer[]> {
    if (this.#pending.length > 0) await this.#packWeights(options);
    const outputs: SimdBuffer[] = [];
    try {
      const { heap } = this.#workspace;
      const touched = heap.highWater;
      this.#begin(inputs, outputs);
      await this.runSlices(options, heap.highWater - touched > MOST_FRESH_BYTES ? Infinity : 0);
      for (const [index, { countedDims }] of this.#image.outputs.entries()) {
        if (countedDims) outputs[index] = this.#trim(outputs[index], countedDims);
      }
      return this.#image.returned.map(
        (position) => inputs[position] ?? outputs[position - inputs.length],
      );
    } catch (error) {
      for (const output of outputs) this.#workspace.dispose(output);
      throw error;
    }
  }

  async runTurns(
    inputs: readonly SimdBuffer[],
    turns: Turns,
    options: PlanRunOptions,
  ): Promise<TurnsResult<SimdBuffer>> {
    if (this.#pending.length > 0) await this.#packWeights(options);
    const { host, heap } = this.#workspace;
    const { slices, outputs } = this.#image;
    const cost = slices.reduce((sum, slice) => sum + slice.cost, 0) + TURN_COST;
    const turnsBetweenPauses = Math.floor(host.sliceCost / cost);
    const frame = this.#allocation.address;
    const end = this.#commands + slices[slices.length - 1].end;
    const firstSlot = this.#fillFrame();
    const buffers = new TurnBuffers(this.#workspace, inputs, outputs, turns);
    try {
      let count = 0;
      do {
        buffers.writeAddresses(count, heap.words, firstSlot);
        if (cost > MOST_INLINE_COST) {
          await this.runSlices(options);
        } else {
          if (count % turnsBetweenPauses === 0) await options.pause();
          host.execute(frame, this.#commands, end);
          this.#checkIndices();
        }
      } while (buffers.goesOnAfter(count++));
      return { count, outputs: buffers.takeResults(count) };
    } finally {
      buffers.dispose();
    }
  }

  /** Readies a plan that has no inputs or outputs, so that `runSlices` allocates nothing. */
  bindForPacking(): void {
    this.#fillFrame();
  }

  dispose(): void {
    this.#workspace.heap.free(this.#allocation);
  }

  /** `hiddenCost` is what each slice may cost beside its arithmetic. */
  async runSlices({ pause, onTime }: PlanRunOptions, hiddenCost = 0): Promise<void> {
    const { host } = this.#workspace;
    let first = this.#commands;
    for (const slice of onTime ? this.#image.groups : this.#image.slices) {
      // Before the first slice too, since planning may have used up the time.
      const pausing = pause();
      if (pausing) await pausing;
      const started = onTime ? performance.now() : 0;
      const end = this.#commands + slice.end;
      const waiting = host.executeSlice(
        this.#allocation.address,
        first,
        end,
        slice.cost + hiddenCost,
      );
      if (waiting) await waiting;
      this.#checkIndices();
      onTime?.((slice as GroupSlice).nodes, performance.now() - started);
      first = end;
    }
  }

  async #packWeights(options: PlanRunOptions): Promise<void> {
    await this.#workspace.packer.fill(this.#pending, options);
    this.#pending = [];
  }

  #trim(buffer: SimdBuffer, countedDims: Dims): SimdBuffer {
    const end = buffer.allocation.address + byteLengthOf(buffer.type, buffer.dims[0]);
    const count = this.#workspace.heap.words[(end - COUNT_BYTES) / 4];
    return this.#workspace.shrink(
      buffer,
      countedDims.map((size) => (Number.isNaN(size) ? count : size)),
    );
  }

  /** Allocates the outputs, and fills in all of the frame. */
  #begin(inputs: readonly SimdBuffer[], outputs: SimdBuffer[]): void {
    let slot = this.#fillFrame();
    for (const output of this.#image.outputs) outputs.push(this.#workspace.allocate(output));
    const { words } = this.#workspace.heap;
    for (const { allocation } of inputs) words[slot++] = allocation.address;
    for (const { allocation } of outputs) words[slot++] = allocation.address;
  }

  /**
   * Fills in the frame up to the addresses of the inputs and outputs, and returns the word at which
   * those start.
   */
  #fillFrame(): number {
    const { host, heap } = this.#workspace;
    const { intermediateBytes, scratchBytes } = this.#image;
    const arena = this.#workspace.reserveArena(intermediateBytes + scratchBytes * host.threads);
    const { words } = heap;
    const frame = this.#allocation.address / 4;
    words[frame + FRAME_FIELDS.tile] = codeOf("Tile", host.tile);
    words[frame + FRAME_FIELDS.scratch] = arena + intermediateBytes;
    words[frame + FRAME_FIELDS.scratch_bytes] = scratchBytes;
    words[frame + FRAME_FIELDS.faulty_command] = 0;
    const slots = frame + FRAME_WORDS;
    words[slots + SLOTS.absolute] = 0;
    words[slots + SLOTS.arena] = arena;
    words[slots + SLOTS.tables] = this.#tables;
    return slots + SLOTS.firstInput;
  }

  #checkIndices(): void {
    const { heap } = this.#workspace;
    const frame = this.#allocation.address / 4;
    const faulty = heap.words[frame + FRAME_FIELDS.faulty_command] >>> 0;
    if (faulty === 0) return;
    const [low, high] = heap.words.subarray(frame + FRAME_FIELDS.faulty_index);
    const { nodes } = this.#image.groups.find(
      (group) => faulty < this.#commands + group.end,
    ) as GroupSlice;
    try {
      const size = heap.words[frame + FRAME_FIELDS.faulty_size];
      check(size >= 0, () =>
        FAULTS[ENUMS.Fault[-1 - size]](new Float32Array(Int32Array.of(low).buffer)[0]),
      );
      // It throws, in the words that every backend uses.
      resolveIndex((BigInt(high) << 32n) + BigInt(low >>> 0), size);
    } catch (error) {
      throw this.#image.blame(error, nodes[0]);
    }
  }
}
