// Brings weights from wherever they are stored into their packed form. Asking for a form only notes
// the work, so that the room for all of a model is known before any of it is read. The work then
// goes two megabytes at a time through a staging buffer: while the threads pack one piece, the next
// is read.

import { narrow, type Origin, readBytes, restride, storageOf } from "@sardonyx/core/internal";
import {
  byteLengthOf,
  denseView,
  type PlanRunOptions,
  type Strided,
  sizeOf,
} from "@sardonyx/core/plugin";
import { PlanBuilder } from "../plan/builder.ts";
import { copyInto } from "../plan/copy.ts";
import type { SimdPlan } from "../plan/plan.ts";
import { type Block, newBlock, SLOTS, type View, widthOf } from "../plan/view.ts";
import { evenPart } from "../plan/work.ts";
import type { Allocation } from "./heap.ts";
import { placeWeights } from "./weight-space.ts";
import type { Workspace } from "./workspace.ts";

const PIECE_BYTES = 2 ** 21;
/**
 * Any piece may be the first to touch all the pages of its weight. Counting them keeps large ones
 * off the event loop.
 */
const FRESH_BYTE_COST = 4;

/**
 * Says that a packing may be given the source in slices of an axis, and how their results make the
 * whole.
 */
export interface Cut {
  readonly axis: number;
  /** Each slice but the last is a multiple of this long. */
  readonly quantum: number;
  /**
   * The results are joined as matrices of this many rows, side by side. With 1, they follow one
   * another.
   */
  readonly rows: number;
}

/**
 * Emits the commands that rearrange an operand, and returns the new, dense temporary that they
 * write.
 */
export type Packing = (plan: PlanBuilder, source: View) => View;

interface Job {
  readonly origin: Origin;
  readonly pack: Packing;
  readonly cuts: readonly Cut[];
  readonly packed: View;
}

/** A range of a source's bytes, and the layout of its elements. */
interface Piece {
  readonly job: Job;
  readonly layout: Strided;
  readonly start: number;
  readonly bytes: number;
  readonly rows: number;
}

interface Staged {
  readonly buffer: Allocation;
  readonly reading: Promise<void>;
}

/** Only the axis that is outermost in the source has slices that are ranges of it. */
function piecesOf(job: Job): Piece[] {
  const { source, layout } = job.origin;
  const { dims, strides } = layout;
  const bytes = byteLengthOf(source.type, source.size);
  const isLarge = bytes > PIECE_BYTES && sizeOf(dims) === source.size;
  const cut = isLarge && job.cuts.find(({ axis }) => dims[axis] * strides[axis] === source.size);
  if (!cut) return [{ job, layout, start: 0, bytes, rows: 1 }];

  const { axis, quantum, rows } = cut;
  const entryBytes = bytes / dims[axis];
  const step = evenPart(dims[axis], PIECE_BYTES / entryBytes, quantum);
  return Array.from({ length: Math.ceil(dims[axis] / step) }, (_, index) => {
    const count = Math.min(step, dims[axis] - index * step);
    const slice = { ...layout, dims: dims.with(axis, count) };
    return {
      job,
      layout: slice,
      start: index * step * entryBytes,
      bytes: count * entryBytes,
      rows,
    };
  });
}

function asRows(view: View, rows: number): View {
  return restride(view, denseView([rows, sizeOf(view.dims) / rows]));
}

export class Packer {
  readonly #workspace: Workspace;
  /** By the block that each is still to fill. */
  readonly #jobs = new Map<Block, Job>();

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  /** The blocks that are not filled yet, in the order in which they were asked for. */
  get pending(): Block[] {
    return [...this.#jobs.keys()];
  }

  /** The packed form, in a block that is yet to be placed and filled. */
  request(origin: Origin, pack: Packing, cuts: readonly Cut[]): View {
    const trial = new PlanBuilder(this.#workspace);
    const { type, dims, storage } = pack(
      trial,
      restride(trial.addInput(origin.source), origin.layout),
    );
    const block = { ...newBlock(SLOTS.unplaced, 0, storage.bytes), isPending: true };
    const packed = restride({ type, storage: block }, denseView(dims));
    this.#jobs.set(block, { origin, pack, cuts, packed });
    return packed;
  }

  place(blocks: readonly Block[]): void {
    const unplaced = blocks.filter(({ slot }) => slot === SLOTS.unplaced);
    if (unplaced.length > 0) placeWeights(this.#workspace.host, this.#workspace.heap, unplaced);
  }

  /** Fills those of these placed blocks that are pending. If it is cancelled, the rest stay so. */
  async fill(blocks: readonly Block[], { pause }: PlanRunOptions): Promise<void> {
    const { heap } = this.#workspace;
    const pieces = blocks.flatMap((block) =>
      block.isPending ? piecesOf(this.#jobs.get(block) as Job) : [],
    );
    const staged: Staged[] = [];
    let written = 0;
    try {
      for (const [index, piece] of pieces.entries()) {
        const next: Piece | undefined = pieces[index + 1];
        if (staged.length === 0) staged.push(this.#stage(piece));
        await staged[0].reading;
        const { plan, size } = this.#planFor(piece, staged[0].buffer, written);
        try {
          // Nothing may be allocated during a read, since a memory that grows may move.
          plan.bindForPacking();
          if (next && storageOf(next.job.origin.source)) staged.push(this.#stage(next));
          await plan.runSlices({ pause }, piece.job.packed.storage.bytes * FRESH_BYTE_COST);
        } finally {
          plan.dispose();
        }
        heap.free((staged.shift() as Staged).buffer);
        written += size;
        if (next?.job === piece.job) continue;
        written = 0;
        piece.job.packed.storage.isPending = false;
        this.#jobs.delete(piece.job.packed.storage);
      }
    } finally {
      await Promise.allSettled(staged.map(({ reading }) => reading));
      for (const { buffer } of staged) heap.free(buffer);
      this.#workspace.dropArena();
    }
  }

  #stage(piece: Piece): Staged {
    const buffer = this.#workspace.heap.allocate(piece.bytes);
    const reading = this.#read(piece, buffer.address);
    // A failure is met when the piece has its turn.
    reading.catch(() => {});
    return { buffer, reading };
  }

  /**
   * Another session in the same memory may grow it meanwhile, which empties the view. Then the read
   * starts again.
   */
  async #read(piece: Piece, address: number): Promise<void> {
    const target = this.#workspace.heap.bytesAt(address, piece.bytes);
    await readBytes(piece.job.origin.source, target, piece.start).catch((error) => {
      if (target.length === piece.bytes) throw error;
    });
    if (target.length < piece.bytes) await this.#read(piece, address);
  }

  /** `written` counts the elements of the earlier pieces, and `size` those of this one. */
  #planFor(
    { job, layout, rows }: Piece,
    buffer: Allocation,
    written: number,
  ): { plan: SimdPlan; size: number } {
    const builder = new PlanBuilder(this.#workspace);
    const staging = newBlock(SLOTS.absolute, buffer.address, buffer.bytes);
    const result = job.pack(
      builder,
      restride({ type: job.origin.source.type, storage: staging }, layout),
    );
    const { slot, base, bytes } = job.packed.storage;
    const size = sizeOf(result.dims);
    if (rows === 1) {
      result.storage.slot = slot;
      result.storage.base = base + written * widthOf(result.type);
    } else {
      const whole = asRows({ ...job.packed, storage: newBlock(slot, base, bytes) }, rows);
      copyInto(builder, narrow(whole, 1, written / rows, size / rows), asRows(result, rows));
    }
    return { plan: builder.finish(), size };
  }
}
