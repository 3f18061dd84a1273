// Reads a model without its large weights. It walks the protobuf fields that can hold a tensor, and
// rewrites each large one as external data that lies in the model's own file. What is left decodes
// as any model does.

import { RunControl } from "@sardonyx/core/internal";
import type { Store } from "./store.ts";

/** A smaller constant is read with the graph. */
export const LEAST_STORED_BYTES = 2 ** 14;
const WINDOW_BYTES = 2 ** 13;
/** A tag and a varint. */
const LONGEST_HEADER = 15;
/** Beyond this the decoder refuses the model anyway. */
const MOST_DEPTH = 1000;
/** A tensor with more fields has one for each element. */
const MOST_TENSOR_FIELDS = 100;

const WIRE = { varint: 0, fixed64: 1, bytes: 2, fixed32: 5 };
const TENSOR = { dataType: 2, floatData: 4, rawData: 9, externalData: 13, dataLocation: 14 };
const FLOAT = 1;
const EXTERNAL = 1;

type Message = "model" | "graph" | "node" | "attribute" | "tensor";

/** By field number, the messages within a message that lead to a tensor. */
const CHILDREN: Record<Exclude<Message, "tensor">, Record<number, Message | undefined>> = {
  model: { 7: "graph" },
  graph: { 1: "node", 5: "tensor" },
  node: { 5: "attribute" },
  attribute: { 5: "tensor", 6: "graph" },
};

interface Range {
  readonly start: number;
  readonly end: number;
}

interface Field extends Range {
  readonly number: number;
  readonly wire: number;
  /** A varint's value, or the length of the contents. */
  readonly value: number;
}

/** A range of the file, or new bytes. */
type Part = Range | Uint8Array;

export class Malformed extends Error {}

function lengthOf(parts: readonly Part[]): number {
  return parts.reduce(
    (sum, part) => sum + (part instanceof Uint8Array ? part.length : part.end - part.start),
    0,
  );
}

function varint(value: number): number[] {
  return value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))];
}

/** The start of a field: all of a varint, or what comes before `value` bytes. */
function headerOf(number: number, wire: number, value: number): number[] {
  return [...varint(number * 8 + wire), ...varint(value)];
}

function bytesField(number: number, contents: readonly number[]): number[] {
  return [...headerOf(number, WIRE.bytes, contents.length), ...contents];
}

function asciiField(number: number, text: string): number[] {
  return bytesField(
    number,
    Array.from(text, (character) => character.charCodeAt(0)),
  );
}

class Skimmer {
  readonly #store: Store;
  readonly #location: string;
  readonly #control: RunControl;
  #window: Uint8Array = new Uint8Array(0);
  #windowStart = 0;
  #position = 0;

  constructor(store: Store, location: string, signal: AbortSignal | undefined) {
    this.#store = store;
    this.#location = location;
    this.#control = new RunControl(Number.POSITIVE_INFINITY, signal);
  }

  async message(kind: Message, range: Range, depth: number): Promise<Part[]> {
    if (depth > MOST_DEPTH) return [range];
    if (kind === "tensor") return this.#tensor(range);
    const parts: Part[] = [];
    let copied = range.start;
    for (let start = range.start; start < range.end; ) {
      if (!this.#hasHeaderAt(start)) await this.#moveWindow(start);
      const { number, wire, value, end } = this.#field(start, range.end);
      const child = wire === WIRE.bytes && value >= LEAST_STORED_BYTES && CHILDREN[kind][number];
      if (child) {
        const contents = await this.message(child, { start: end - value, end }, depth + 1);
        const header = Uint8Array.from(headerOf(number, wire, lengthOf(contents)));
        parts.push({ start: copied, end: start }, header);
        for (const part of contents) parts.push(part);
        copied = end;
      }
      start = end;
    }
    parts.push({ start: copied, end: range.end });
    return parts;
  }

  async join(parts: readonly Part[]): Promise<Uint8Array> {
    const bytes = new Uint8Array(lengthOf(parts));
    let filled = 0;
    for (const part of parts) {
      const length = lengthOf([part]);
      if (part instanceof Uint8Array) bytes.set(part, filled);
      else if (length > 0) await this.#read(bytes.subarray(filled, filled + length), part.start);
      filled += length;
    }
    return bytes;
  }

  /** Only a tensor whose elements are plain bytes in one field is changed. */
  async #tensor(range: Range): Promise<Part[]> {
    const fields: Field[] = [];
    for (let start = range.start; start < range.end; start = fields[fields.length - 1].end) {
      if (fields.length === MOST_TENSOR_FIELDS) return [range];
      if (!this.#hasHeaderAt(start)) await this.#moveWindow(start);
      fields.push(this.#field(start, range.end));
    }
    const last = (wanted: number) => fields.findLast(({ number }) => number === wanted);
    const [data, ...more] = fields.filter(
      ({ number }) => number === TENSOR.rawData || number === TENSOR.floatData,
    );
    const isExternal = last(TENSOR.externalData) || last(TENSOR.dataLocation)?.value === EXTERNAL;
    if (
      data?.wire !== WIRE.bytes ||
      data.value < LEAST_STORED_BYTES ||
      more.length > 0 ||
      isExternal
    ) {
      return [range];
    }
    if (data.number === TENSOR.floatData && last(TENSOR.dataType)?.value !== FLOAT) return [range];
    return [
      { start: range.start, end: data.start },
      { start: data.end, end: range.end },
      this.#referenceTo(data),
    ];
  }

  #referenceTo({ end, value: length }: Field): Uint8Array {
    const entries = Object.entries({
      location: this.#location,
      offset: end - length,
      length,
    }).flatMap(([key, value]) =>
      bytesField(TENSOR.externalData, [...asciiField(1, key), ...asciiField(2, String(value))]),
    );
    return Uint8Array.from([...entries, ...headerOf(TENSOR.dataLocation, WIRE.varint, EXTERNAL)]);
  }

  #field(start: number, limit: number): Field {
    this.#position = start;
    const tag = this.#varint();
    const wire = tag % 8;
    const value = wire === WIRE.varint || wire === WIRE.bytes ? this.#varint() : 0;
    const length = { [WIRE.varint]: 0, [WIRE.fixed64]: 8, [WIRE.bytes]: value, [WIRE.fixed32]: 4 }[
      wire
    ];
    const end = this.#position + length;
    if (tag < 8 || !(end <= limit)) throw new Malformed();
    return { number: Math.floor(tag / 8), wire, value, start, end };
  }

  #varint(): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte: number | undefined = this.#window[this.#position++ - this.#windowStart];
      if (byte === undefined) throw new Malformed();
      value += (byte % 128) * scale;
      if (byte < 128) return value;
    }
  }

  #hasHeaderAt(start: number): boolean {
    const end = Math.min(start + LONGEST_HEADER, this.#store.size);
    return start >= this.#windowStart && end <= this.#windowStart + this.#window.length;
  }

  async #moveWindow(start: number): Promise<void> {
    const length = Math.min(WINDOW_BYTES, this.#store.size - start);
    if (length !== this.#window.length) this.#window = new Uint8Array(length);
    this.#windowStart = start;
    await this.#read(this.#window, start);
  }

  async #read(target: Uint8Array, position: number): Promise<void> {
    await this.#store.read(target, position);
    await this.#control.pause();
  }
}

/**
 * The bytes of the model, in which the large tensors refer to the file `location`. It may throw
 * `Malformed`.
 */
export async function skimModel(
  store: Store,
  location: string,
  signal?: AbortSignal,
): Promise<Uint8Array> {
  const skimmer = new Skimmer(store, location, signal);
  return skimmer.join(await skimmer.message("model", { start: 0, end: store.size }, 0));
}
