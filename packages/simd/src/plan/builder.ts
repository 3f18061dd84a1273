// Lowerings emit commands here, with blocks in place of addresses. Once every block's lifetime is
// known, those that never overlap in time share room, and the list is cut into slices by its cost.

import { type DataType, SardonyxError, Tensor } from "@sardonyx/core";
import { denseIn, isDense, type Order, restride, WeightCache } from "@sardonyx/core/internal";
import {
  assignOffsets,
  bytesOf,
  type Dims,
  denseView,
  formatDims,
  type Node,
  type Operand,
  sizeOf,
  stridesOf,
} from "@sardonyx/core/plugin";
import type { CommandName } from "../commands/schema.ts";
import type { Host } from "../host.ts";
import { alignedSize } from "../memory/heap.ts";
import type { Workspace } from "../memory/workspace.ts";
import { type CommandFields, CommandList } from "./command-list.ts";
import { type Blame, COUNT_BYTES, type GroupSlice, SimdPlan, type Slice } from "./plan.ts";
import { type Block, newBlock, SLOTS, type View, widthOf } from "./view.ts";
import { roundUp, type Work } from "./work.ts";

/** What a team of threads can count. */
const MOST_TILES = 2 ** 23;
/** Kernels count elements in int32. */
const MOST_ELEMENTS = 2 ** 31 - 2 ** 24;

export function checkSize(dims: Dims): void {
  if (!(sizeOf(dims) > MOST_ELEMENTS)) return;
  throw new SardonyxError(
    "OUT_OF_MEMORY",
    `There is no room for a tensor of shape ${formatDims(dims)}.`,
  );
}

/** Collects the commands and the memory of one plan. */
export class PlanBuilder {
  readonly host: Host;
  readonly #workspace: Workspace;
  readonly #list = new CommandList();
  readonly #tables: { offset: number; bytes: Uint8Array }[] = [];
  readonly #groups: GroupSlice[] = [];
  readonly #slices: Slice[] = [];
  readonly #outputs: View[] = [];
  readonly #returned: number[] = [];
  readonly #countedDims = new Map<Block, Dims>();
  readonly #derived = new WeightCache<unknown>();
  #inputCount = 0;
  #tableBytes = 0;
  #scratchBytes = 0;
  #sliceCost = 0;
  #groupCost = 0;
  #groupNodes: readonly Node[] | undefined;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    this.host = workspace.host;
  }

  /** The next of the buffers that each run is given. */
  addInput({ type, dims, storedDims = dims }: Operand): View {
    const storage = newBlock(SLOTS.firstInput + this.#inputCount++, 0, 0);
    return { type, storage, dims, strides: stridesOf(storedDims), offset: 0 };
  }

  /** Makes the input that a view lies in the next of the buffers that each run returns. */
  returnInput({ storage }: View): void {
    this.#returned.push(storage.slot - SLOTS.firstInput);
  }

  /**
   * Whether a view's block can become one of the buffers that each run returns, which saves copying
   * it.
   */
  canBeOutput(view: View): boolean {
    const { storage: block, dims, type, offset } = view;
    const isWhole = offset === 0 && block.bytes === alignedSize(sizeOf(dims) * widthOf(type));
    return block.slot === SLOTS.arena && isWhole && isDense(view);
  }

  /** For a view that `canBeOutput`, after all inputs. */
  addOutput(view: View): void {
    view.storage.slot = SLOTS.firstInput + this.#inputCount + this.#outputs.length;
    this.#returned.push(this.#inputCount + this.#outputs.length);
    this.#outputs.push(view);
  }

  /** Memory that lives from the first command that uses it to the last. */
  temporary(type: DataType, dims: Dims, order?: Order): View {
    checkSize(dims);
    const storage = newBlock(SLOTS.arena, 0, alignedSize(sizeOf(dims) * widthOf(type)));
    return restride({ type, storage }, order ? denseIn(dims, order) : denseView(dims));
  }

  /**
   * An output with one size that only its kernel finds, and which is `most` at most. The kernel
   * writes the elements densely, and that size to `count`.
   */
  counted({ type, dims }: Operand, most: number): { output: View; count: View } {
    const room = roundUp(
      sizeOf(dims.map((size) => (Number.isNaN(size) ? most : size))) * widthOf(type),
      COUNT_BYTES,
    );
    const output = this.temporary(type, [(room + COUNT_BYTES) / widthOf(type)]);
    this.#countedDims.set(output.storage, dims);
    return { output, count: { ...output, type: "int32", dims: [], strides: [], offset: room / 4 } };
  }

  /** Data that depends on this plan's shapes, and lives as long as the plan. */
  table(tensor: Tensor): View {
    const bytes = bytesOf(tensor);
    const storage = newBlock(SLOTS.tables, this.#tableBytes, bytes.length);
    this.#tables.push({ offset: this.#tableBytes, bytes });
    this.#tableBytes += alignedSize(bytes.length);
    return restride({ type: tensor.type, storage }, denseView(tensor.dims));
  }

  scalar(type: DataType, value: number | bigint): View {
    return this.table(new Tensor(type, [value], []));
  }

  /**
   * Several readers often want the same thing made of a view or a value, such as a copy. It is made
   * once for each `form`.
   */
  remember<T>(source: object, form: string, make: () => T): T {
    return this.#derived.obtain(source, form, make) as T;
  }

  /** What `remember` was given, if anything. */
  recall<T>(source: object, form: string): T | undefined {
    return this.#derived.find(source, form) as T | undefined;
  }

  emit<Name extends CommandName>(name: Name, fields: CommandFields<Name>, work: Work): void {
    const { tiles, cost, scratch = 0 } = work;
    this.#scratchBytes = Math.max(this.#scratchBytes, alignedSize(scratch));
    this.#list.advanceClock();
    this.#groupCost += cost;
    // A long command is cut into pieces, each with whole rounds of tiles for the threads.
    const pieces = Math.max(Math.ceil(cost / (this.host.sliceCost * this.host.threads)), 1);
    const tilesPerPiece = work.isSerial
      ? 1
      : Math.min(roundUp(tiles / pieces, this.host.threads), MOST_TILES);
    for (let first = 0; first < tiles; first += tilesPerPiece) {
      const end = Math.min(first + tilesPerPiece, tiles);
      this.#list.append(name, fields, first, end);
      this.#sliceCost += (cost * (end - first)) / tiles;
      if (this.#sliceCost < this.host.sliceCost / 2) continue;
      this.#slices.push({ end: this.#list.byteLength, cost: this.#sliceCost });
      this.#sliceCost = 0;
    }
  }

  /** Gives the commands from here on to these nodes, for profiles and messages. */
  beginGroup(nodes: readonly Node[]): void {
    this.#endGroup();
    this.#groupNodes = nodes;
  }

  #endGroup(): void {
    if (this.#groupNodes) {
      this.#groups.push({
        nodes: this.#groupNodes,
        end: this.#list.byteLength,
        cost: this.#groupCost,
      });
    }
    this.#groupCost = 0;
  }

  finish(blame: Blame = (error) => error): SimdPlan {
    this.#endGroup();
    const blocks = this.#list.blocks.filter(({ slot }) => slot === SLOTS.arena);
    const { offsets, bytes } = assignOffsets(blocks);
    for (const [index, block] of blocks.entries()) block.base = offsets[index];
    const pending = [...this.#list.pending];
    this.#workspace.packer.place(pending);
    return new SimdPlan(this.#workspace, {
      pending,
      commands: this.#list.link(),
      tables: this.#tables,
      tableBytes: this.#tableBytes,
      groups: this.#groups,
      slices: [...this.#slices, { end: this.#list.byteLength, cost: this.#sliceCost }],
      inputCount: this.#inputCount,
      outputs: this.#outputs.map(({ type, dims, storage }) => ({
        type,
        dims,
        countedDims: this.#countedDims.get(storage),
      })),
      returned: this.#returned,
      intermediateBytes: bytes,
      scratchBytes: this.#scratchBytes,
      blame,
    });
  }
}
