import protobuf from "./protobuf-reader.js";

/**
 * A field this long follows at least four bytes of tag and length, which are of no use once they
 * are read.
 */
const SHORTEST_MOVABLE = 2 ** 14;

/**
 * A `repeated float` or `repeated double` field as `WeightReader` leaves it: single values, and
 * packed runs.
 */
export type FloatField = readonly (number | Uint8Array)[];

/**
 * Keeps weights in the file's memory. protobufjs's own reader makes a JavaScript number of every
 * packed float.
 */
export class WeightReader extends protobuf.Reader {
  readonly #isOwned: boolean;

  /** Bytes that are `isOwned` get changed, and cannot be decoded again. */
  constructor(bytes: Uint8Array, isOwned = false) {
    super(bytes);
    this.#isOwned = isOwned;
  }

  /**
   * Three in four weights are not aligned for a Float32Array. Moving them back over their header
   * saves a copy.
   */
  override bytes(): Uint8Array {
    const field = super.bytes();
    const excess = field.byteOffset % Float32Array.BYTES_PER_ELEMENT;
    if (!this.#isOwned || excess === 0 || field.length < SHORTEST_MOVABLE) return field;
    const start = this.pos - field.length;
    return this.buf
      .copyWithin(start - excess, start, this.pos)
      .subarray(start - excess, this.pos - excess);
  }

  override floats(field: number[] = []): number[] {
    return this.#addRun(field, Float32Array.BYTES_PER_ELEMENT);
  }

  override doubles(field: number[] = []): number[] {
    return this.#addRun(field, Float64Array.BYTES_PER_ELEMENT);
  }

  #addRun(field: number[], width: number): number[] {
    const run = this.bytes();
    if (run.length % width !== 0) throw new Error("a list of floats ends within a value");
    (field as (number | Uint8Array)[]).push(run);
    return field;
  }
}

/** The little-endian bytes of a field's values. */
export function bytesOfFloats(
  field: FloatField,
  Floats: typeof Float32Array | typeof Float64Array,
): Uint8Array {
  if (field.length === 1 && typeof field[0] !== "number") return field[0];
  const width = Floats.BYTES_PER_ELEMENT;
  const lengthOf = (item: FloatField[number]) => (typeof item === "number" ? width : item.length);
  const bytes = new Uint8Array(field.reduce<number>((sum, item) => sum + lengthOf(item), 0));
  const values = new Floats(bytes.buffer);
  let offset = 0;
  for (const item of field) {
    if (typeof item === "number") values[offset / width] = item;
    else bytes.set(item, offset);
    offset += lengthOf(item);
  }
  return bytes;
}
