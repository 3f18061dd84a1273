import { type Field, type ValueOf, wordsIn } from "../commands/layout.ts";
import { COMMANDS, type CommandName, HEADER } from "../commands/schema.ts";
import { type Block, SLOTS, type View, widthOf } from "./view.ts";

export type CommandFields<Name extends CommandName> = ValueOf<(typeof COMMANDS)[Name], View>;

/** Writes a value at a word position. */
type Writer = (list: CommandList, position: number, value: never) => void;

function writerOf(field: Field): Writer {
  if (field === "int") return (list, position, value: number) => list.setInt(position, value);
  if (field === "float") return (list, position, value: number) => list.setFloat(position, value);
  if (field === "ref") return (list, position, view: View | undefined) => view && list.setRef(position, view);
  if ("each" in field) {
    const [write, words] = [writerOf(field.each), wordsIn(field.each)];
    return (list, position, items: never[]) => {
      for (let index = 0; index < items.length; index++) write(list, position + index * words, items[index]);
    };
  }
  const members = Object.entries(field.fields).map(([name, inner]) => ({
    name,
    write: writerOf(inner),
    words: wordsIn(inner),
  }));
  return (list, start, value: Record<string, never>) => {
    let position = start;
    for (const { name, write, words } of members) {
      write(list, position, value[name]);
      position += words;
    }
  };
}

interface Format {
  readonly kernel: number;
  readonly words: number;
  readonly write: Writer;
}

const formats = new Map<CommandName, Format>();

function formatOf(name: CommandName): Format {
  let format = formats.get(name);
  if (!format) {
    const command = { struct: name, fields: { header: HEADER, fields: COMMANDS[name] } };
    format = { kernel: Object.keys(COMMANDS).indexOf(name), words: wordsIn(command), write: writerOf(command) };
    formats.set(name, format);
  }
  return format;
}

/** Commands as the words that C reads. It also notes which commands use which blocks. */
export class CommandList {
  /** The arena's blocks, in order of first use. */
  readonly blocks: Block[] = [];
  readonly #refs: { position: number; block: Block }[] = [];
  #ints = new Int32Array(1024);
  #floats = new Float32Array(this.#ints.buffer);
  #length = 0;
  #clock = 0;

  get byteLength(): number {
    return this.#length * 4;
  }

  /** Blocks that are used at the same time never share memory. */
  advanceClock(): void {
    this.#clock++;
  }

  append<Name extends CommandName>(name: Name, fields: CommandFields<Name>, firstTile: number, endTile: number): void {
    const { kernel, words, write } = formatOf(name);
    if (this.#length + words > this.#ints.length) {
      const larger = new Int32Array(this.#ints.length * 4);
      larger.set(this.#ints);
      this.#ints = larger;
      this.#floats = new Float32Array(larger.buffer);
    }
    const header = { kernel, bytes: words * 4, first_tile: firstTile, end_tile: endTile };
    write(this, this.#length, { header, fields } as never);
    this.#length += words;
  }

  setInt(position: number, value: number): void {
    this.#ints[position] = value;
  }

  setFloat(position: number, value: number): void {
    this.#floats[position] = value;
  }

  setRef(position: number, { storage: block, offset, type }: View): void {
    this.#ints[position + 1] = offset * widthOf(type);
    this.#refs.push({ position, block });
    if (block.slot !== SLOTS.arena) return;
    if (block.first < 0) {
      block.first = this.#clock;
      this.blocks.push(block);
    }
    block.last = this.#clock;
  }

  /** The finished words, once every block has its slot and base. */
  link(): Int32Array {
    for (const { position, block } of this.#refs) {
      this.#ints[position] = block.slot;
      this.#ints[position + 1] += block.base;
    }
    return this.#ints.subarray(0, this.#length);
  }
}
