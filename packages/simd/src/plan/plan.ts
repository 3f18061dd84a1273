import { type DeviceBuffer, type Node, type Plan, type PlanRunOptions, resolveIndex } from "@sardonyx/core/plugin";
import { offsetsIn, wordsIn } from "../commands/layout.ts";
import { codeOf, FRAME } from "../commands/schema.ts";
import { type Allocation, alignedSize } from "../memory/heap.ts";
import type { SimdBuffer, Workspace } from "../memory/workspace.ts";
import { SLOTS } from "./view.ts";

/** Consecutive commands: the byte offset at which they end, and their cost. */
export interface Slice {
  readonly end: number;
  readonly cost: number;
}

/** The commands of nodes that run as one. */
export interface Group extends Slice {
  readonly nodes: readonly Node[];
}

/** Names the node in an error about its operands. */
export type Blame = (error: unknown, node: Node) => unknown;

interface PlanImage {
  readonly commands: Int32Array;
  readonly tables: readonly { readonly offset: number; readonly bytes: Uint8Array }[];
  readonly tableBytes: number;
  readonly groups: readonly Group[];
  readonly slices: readonly Slice[];
  readonly inputCount: number;
  readonly outputs: readonly DeviceBuffer[];
  readonly intermediateBytes: number;
  /** For each thread. */
  readonly scratchBytes: number;
  readonly blame: Blame;
}

const FRAME_WORDS = /* @__PURE__ */ wordsIn(FRAME);
const FRAME_FIELDS = /* @__PURE__ */ offsetsIn(FRAME.fields);

/** A command list in the host's memory: a frame, then the plan's tables, then its commands. */
export class SimdPlan implements Plan<SimdBuffer> {
  readonly #workspace: Workspace;
  readonly #image: Omit<PlanImage, "commands" | "tables">;
  readonly #allocation: Allocation;
  readonly #tables: number;
  readonly #commands: number;

  constructor(workspace: Workspace, { commands, tables, ...image }: PlanImage) {
    this.#workspace = workspace;
    this.#image = image;
    const { heap } = workspace;
    const frameBytes = alignedSize(4 * (FRAME_WORDS + SLOTS.firstInput + image.inputCount + image.outputs.length));
    this.#allocation = heap.allocate(frameBytes + image.tableBytes + commands.byteLength);
    this.#tables = this.#allocation.address + frameBytes;
    this.#commands = this.#tables + image.tableBytes;
    for (const { offset, bytes } of tables) heap.bytesAt(this.#tables + offset, bytes.length).set(bytes);
    heap.words.set(commands, this.#commands / 4);
  }

  async run(inputs: readonly SimdBuffer[], { pause, onTime }: PlanRunOptions): Promise<SimdBuffer[]> {
    const outputs: SimdBuffer[] = [];
    try {
      this.#begin(inputs, outputs);
      const { host } = this.#workspace;
      const frame = this.#allocation.address;
      let first = this.#commands;
      for (const slice of onTime ? this.#image.groups : this.#image.slices) {
        // Before the first slice too, since planning may have used up the time.
        const pausing = pause();
        if (pausing) await pausing;
        const started = onTime ? performance.now() : 0;
        const end = this.#commands + slice.end;
        const waiting = host.executeSlice(frame, first, end, slice.cost);
        if (waiting) await waiting;
        this.#checkIndices();
        onTime?.((slice as Group).nodes, performance.now() - started);
        first = end;
      }
      return outputs;
    } catch (error) {
      for (const output of outputs) this.#workspace.dispose(output);
      throw error;
    }
  }

  /** Runs without a pause, for packing weights. */
  runAtOnce(inputs: readonly SimdBuffer[]): SimdBuffer[] {
    const outputs: SimdBuffer[] = [];
    this.#begin(inputs, outputs);
    const { end } = this.#image.slices.at(-1) as Slice;
    this.#workspace.host.execute(this.#allocation.address, this.#commands, this.#commands + end);
    return outputs;
  }

  dispose(): void {
    this.#workspace.heap.free(this.#allocation);
  }

  /** Allocates the outputs and fills in the frame. */
  #begin(inputs: readonly SimdBuffer[], outputs: SimdBuffer[]): void {
    const { host, heap } = this.#workspace;
    const { intermediateBytes, scratchBytes } = this.#image;
    const arena = this.#workspace.reserveArena(intermediateBytes + scratchBytes * host.threads);
    for (const output of this.#image.outputs) outputs.push(this.#workspace.allocate(output));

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
    let slot = slots + SLOTS.firstInput;
    for (const { allocation } of inputs) words[slot++] = allocation.address;
    for (const { allocation } of outputs) words[slot++] = allocation.address;
  }

  #checkIndices(): void {
    const { heap } = this.#workspace;
    const frame = this.#allocation.address / 4;
    const faulty = heap.words[frame + FRAME_FIELDS.faulty_command] >>> 0;
    if (faulty === 0) return;
    const [low, high] = heap.words.subarray(frame + FRAME_FIELDS.faulty_index);
    const { nodes } = this.#image.groups.find((group) => faulty < this.#commands + group.end) as Group;
    try {
      // It throws, in the words that every backend uses.
      resolveIndex((BigInt(high) << 32n) + BigInt(low >>> 0), heap.words[frame + FRAME_FIELDS.faulty_size]);
    } catch (error) {
      throw this.#image.blame(error, nodes[0]);
    }
  }
}
