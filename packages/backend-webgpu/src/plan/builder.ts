import { type DataType, SardonyxError, type Tensor } from "@sardonyx/core";
import { denseIn, type Order } from "@sardonyx/core/internal";
import { type Dims, denseView, describeType, type Node, sizeOf } from "@sardonyx/core/plugin";
import type { Traits } from "../gpu/context.ts";
import type { Check } from "../gpu/faults.ts";
import { checkFitsBinding } from "../gpu/memory.ts";
import type { Shader } from "../gpu/pipelines.ts";
import { bytesIn } from "../gpu/tensors.ts";
import { assemble, type Piece, type Program } from "../shaders/assemble.ts";
import type { View } from "./view.ts";
import { constantOf } from "./weights.ts";

/** Shaders count in i32. A broadcast view may pass this without filling a buffer. */
const MOST_ELEMENTS = 2 ** 30;

/** What reading or writing an element costs, in multiplications. */
export const ELEMENT_COST = 16;

export interface Work {
  /** Of one workgroup. */
  readonly threads: number;
  readonly groups: number;
  /** In multiplications. */
  readonly cost: number;
  /** How often one invocation loops, if that grows with the shapes. */
  readonly turns?: number;
}

export interface Dispatch extends Program, Work {
  /** The nodes that it belongs to. */
  readonly nodes: readonly Node[];
  readonly check: Check | undefined;
}

export function checkSize(tensor: { type: DataType; dims: Dims }): void {
  if (sizeOf(tensor.dims) <= MOST_ELEMENTS) return;
  const problem = `its result, ${describeType(tensor)}, has more than the 2^30 elements that webgpu can count`;
  throw new SardonyxError("OUT_OF_MEMORY", `${problem}. Use smaller inputs, or another backend.`);
}

/** Collects what kernels dispatch for one set of shapes. */
export class PlanBuilder {
  readonly traits: Traits;
  readonly dispatches: Dispatch[] = [];
  /** Those of the dispatches, and those that other shapes would need. */
  readonly shaders = new Map<string, Shader>();
  #nodes: readonly Node[] = [];
  #hasFixedShapes = false;
  #isRehearsing = false;

  constructor(traits: Traits) {
    this.traits = traits;
  }

  beginGroup(nodes: readonly Node[]): void {
    this.#nodes = nodes;
    this.#hasFixedShapes = nodes.every(({ inputs, outputs }) => {
      return [...inputs, ...outputs].every((value) => !value || value.dims?.every(Number.isFinite));
    });
  }

  /**
   * Room for a result without gaps, whose axes lie in row-major order unless `order` says
   * otherwise.
   */
  allocate(type: DataType, dims: Dims, order?: Order): View {
    const bytes = bytesIn({ type, dims });
    if (!this.#isRehearsing) {
      checkSize({ type, dims });
      checkFitsBinding(
        bytes,
        this.traits.bufferBytes,
        () => `its result, ${describeType({ type, dims })},`,
      );
    }
    return { ...(order ? denseIn(dims, order) : denseView(dims)), type, storage: { type, bytes } };
  }

  /** A constant that only this plan reads. */
  table(tensor: Tensor): View {
    const { type, dims } = tensor;
    const constant = constantOf(tensor, "table", this.traits);
    return { ...denseView(dims), type, storage: { type, bytes: constant.bytes, constant } };
  }

  /** Among them, the pieces define `fn run(group: i32, thread: i32)`. */
  dispatch(work: Work, ...pieces: Piece[]): void {
    const program = assemble(work.threads, pieces);
    this.shaders.set(program.shader.key, program.shader);
    if (this.#isRehearsing || work.groups === 0) return;
    this.#checkTurns(work.turns ?? 0);
    const check = pieces.find((piece) => piece.check)?.check;
    this.dispatches.push({ ...program, ...work, nodes: this.#nodes, check });
  }

  /**
   * Compiles the shaders of `emit` without running them, if other shapes might. So those shapes
   * wait for none.
   */
  rehearse(emit: () => unknown): void {
    if (this.#hasFixedShapes) return;
    const wasRehearsing = this.#isRehearsing;
    this.#isRehearsing = true;
    try {
      emit();
    } finally {
      this.#isRehearsing = wasRehearsing;
    }
  }

  /** Emits one of two ways, and rehearses the other. */
  either<T>(condition: boolean, ifTrue: () => T, ifFalse: () => T): T {
    this.rehearse(condition ? ifFalse : ifTrue);
    return condition ? ifTrue() : ifFalse();
  }

  #checkTurns(turns: number): void {
    if (turns <= this.traits.turns) return;
    const problem = `A shader would loop ${turns} times, and this driver ends loops after about ${this.traits.turns}.`;
    throw new SardonyxError(
      "BACKEND_FAILED",
      `${problem} Update the driver, or use another backend.`,
    );
  }
}
