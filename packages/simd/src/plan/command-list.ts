import type { ValueOf, Words } from "../commands/layout.ts";
import type { COMMANDS, CommandName } from "../commands/schema.ts";
import { FORMATS, HEADER_FORMAT } from "../generated/writers.ts";
import { type Block, SLOTS, type View, widthOf } from "./view.ts";

export type CommandFields<Name extends CommandName> = ValueOf<(typeof COMMANDS)[Name], View>;

/** Commands as the words that C reads. It also notes which commands use which blocks. */
export class CommandList implements Words {
  /** The arena's blocks, in order of first use. */
  readonly blocks: Block[] = [];
  /** The blocks of weights that must be packed before these commands run. */
  readonly pending = new Set<Block>();
  ints = new Int32Array(256);
  floats = new Float32Array(this.ints.buffer);
  /** The addresses that wait for their block to get its place. */
  readonly #openPositions: number[] = [];
  readonly #openBlocks: Block[] = [];
  #length = 0;
  #clock = 0;

  get byteLength(): number {
    return this.#length * 4;
  }

  /** Blocks that are used at the same time never share memory. */
  advanceClock(): void {
    this.#clock++;
  }

  append<Name extends CommandName>(
    name: Name,
    fields: CommandFields<Name>,
    firstTile: number,
    endTile: number,
  ): void {
    const { kernel, words: ownWords, write } = FORMATS[name];
    const words = HEADER_FORMAT.words + ownWords;
    if (this.#length + words > this.ints.length) {
      const larger = new Int32Array(4 * (this.#length + words));
      larger.set(this.ints);
      this.ints = larger;
      this.floats = new Float32Array(larger.buffer);
    }
    HEADER_FORMAT.write(this, this.#length, {
      kernel,
      bytes: words * 4,
      first_tile: firstTile,
      end_tile: endTile,
    });
    write(this, this.#length + HEADER_FORMAT.words, fields);
    this.#length += words;
  }

  setRef(position: number, view: View | undefined): void {
    if (!view) return;
    const block = view.storage;
    this.ints[position] = block.slot;
    this.ints[position + 1] = block.base + view.offset * widthOf(view.type);
    if (block.isPending) this.pending.add(block);
    if (block.slot !== SLOTS.arena && block.slot !== SLOTS.unplaced) return;
    this.#openPositions.push(position);
    this.#openBlocks.push(block);
    if (block.slot === SLOTS.unplaced) return;
    if (block.first < 0) {
      block.first = this.#clock;
      this.blocks.push(block);
    }
    block.last = this.#clock;
  }

  /** The finished words, once every block has its slot and base. */
  link(): Int32Array {
    for (let index = 0; index < this.#openPositions.length; index++) {
      const position = this.#openPositions[index];
      this.ints[position] = this.#openBlocks[index].slot;
      this.ints[position + 1] += this.#openBlocks[index].base;
    }
    return this.ints.subarray(0, this.#length);
  }
}
