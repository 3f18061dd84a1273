import type { Turns } from "@sardonyx/core/internal";
import { byteLengthOf, type DeviceBuffer, sizeOf } from "@sardonyx/core/plugin";
import { alignedSize } from "../memory/heap.ts";
import type { SimdBuffer, Workspace } from "../memory/workspace.ts";

/**
 * Where a value lies in each turn: in its entry of a stack, or else in one of two buffers by turns.
 */
interface Track {
  readonly even: SimdBuffer;
  readonly odd: SimdBuffer;
  readonly bytesPerTurn: number;
}

function stackTrack(stack: SimdBuffer): Track {
  return { even: stack, odd: stack, bytesPerTurn: byteLengthOf(stack.type, sizeOf(stack.dims, 1)) };
}

function bufferIn({ even, odd }: Track, turn: number): SimdBuffer {
  return turn % 2 === 0 ? even : odd;
}

function addressIn(track: Track, turn: number): number {
  return bufferIn(track, turn).allocation.address + turn * track.bytesPerTurn;
}

/**
 * The memory of a loop's turns. Only addresses change from turn to turn, so nothing is copied
 * between them.
 */
export class TurnBuffers {
  readonly #workspace: Workspace;
  readonly #turns: Turns;
  readonly #inputs: readonly Track[];
  readonly #outputs: Track[] = [];
  readonly #owned = new Set<SimdBuffer>();

  constructor(
    workspace: Workspace,
    inputs: readonly SimdBuffer[],
    outputs: readonly DeviceBuffer[],
    turns: Turns,
  ) {
    this.#workspace = workspace;
    this.#turns = turns;
    this.#inputs = inputs.map((input, index) =>
      turns.inputs[index] === "sliced"
        ? stackTrack(input)
        : { even: input, odd: input, bytesPerTurn: 0 },
    );
    try {
      for (const [index, output] of outputs.entries()) {
        this.#outputs.push(this.#trackFor(output, index));
      }
    } catch (error) {
      this.dispose();
      throw error;
    }
  }

  /** Writes the addresses of the inputs, and then of the outputs, from word `slot` on. */
  writeAddresses(turn: number, words: Int32Array, slot: number): void {
    const inputs = this.#inputs;
    const outputs = this.#outputs;
    for (let index = 0; index < inputs.length; index++) {
      const role = this.#turns.inputs[index];
      const isCarried = turn > 0 && typeof role === "number";
      words[slot + index] = isCarried
        ? addressIn(outputs[role], turn - 1)
        : addressIn(inputs[index], turn);
    }
    for (let index = 0; index < outputs.length; index++) {
      words[slot + inputs.length + index] = addressIn(outputs[index], turn);
    }
  }

  goesOnAfter(turn: number): boolean {
    const { count, condition } = this.#turns;
    if (turn + 1 >= count) return false;
    return (
      condition === undefined ||
      this.#workspace.heap.bytesAt(addressIn(this.#outputs[condition], turn), 1)[0] !== 0
    );
  }

  /** The outputs after so many turns, which the caller then owns. */
  takeResults(count: number): SimdBuffer[] {
    return this.#outputs.map((track, index) => {
      const buffer = bufferIn(track, count - 1);
      this.#owned.delete(buffer);
      return this.#turns.areStacked[index]
        ? { ...buffer, dims: buffer.dims.with(0, count) }
        : buffer;
    });
  }

  dispose(): void {
    for (const buffer of this.#owned) this.#workspace.dispose(buffer);
  }

  #trackFor({ type, dims }: DeviceBuffer, index: number): Track {
    const { areStacked, count, inputs } = this.#turns;
    // A kernel may fill the last cache line of its output, which for the last turn lies beyond the
    // stack.
    const spare = Math.ceil(alignedSize(1) / Math.max(byteLengthOf(type, sizeOf(dims)), 1));
    if (areStacked[index]) {
      return stackTrack(this.#allocate({ type, dims: [count + spare, ...dims] }));
    }
    const even = this.#allocate({ type, dims });
    return {
      even,
      odd: inputs.includes(index) ? this.#allocate({ type, dims }) : even,
      bytesPerTurn: 0,
    };
  }

  #allocate(shape: DeviceBuffer): SimdBuffer {
    const buffer = this.#workspace.allocate(shape);
    this.#owned.add(buffer);
    return buffer;
  }
}
