// The bytes of a stored constant. Only a loader makes one, so an app that does not stream its
// models bundles none of this.

import { byteLengthOf, type DataType } from "./data-types.ts";
import { type Dims, sizeOf } from "./dims.ts";
import { bytesOf, fromBytes } from "./elements.ts";
import { borrowing, Unread } from "./stored.ts";
import { Tensor } from "./tensor.ts";

/** Bytes that can be read again. It gives the same ones every time, or throws. */
export interface ByteStore {
  /** Fills all of `target`. */
  read(target: Uint8Array, position: number): Promise<void>;
  readNow?(target: Uint8Array, position: number): void;
}

/** One buffer serves all who only look, since fresh pages cost more than the reading. */
let spare: WeakRef<ArrayBuffer> | undefined;

/** The bytes of one constant, which its reshaped twins share. */
export class StoredRange {
  readonly #store: ByteStore;
  readonly #position: number;
  readonly #length: number;
  #bytes: Uint8Array | undefined;
  #isKept = false;

  constructor(store: ByteStore, position: number, length: number) {
    this.#store = store;
    this.#position = position;
    this.#length = length;
  }

  /** A constant over these bytes. Reading its `data` keeps them in memory. */
  asTensor(type: DataType, dims: Dims): Tensor {
    let data: Tensor["data"] | undefined;
    const read = () => fromBytes(type, this.#keepNow(), dims).data;
    const tensor = {
      type,
      dims,
      size: sizeOf(dims),
      range: this,
      get data() {
        data ??= read();
        return data;
      },
      reshape: (newDims: Dims) => this.asTensor(type, newDims),
    };
    return Object.setPrototypeOf(tensor, Tensor.prototype);
  }

  /** A stored constant that `compute` makes from these bytes each time that it is read. */
  derive(type: DataType, dims: Dims, compute: () => Tensor): Tensor {
    const fill = (target: Uint8Array, start: number) =>
      target.set(bytesOf(compute()).subarray(start, start + target.length));
    const read = (target: Uint8Array, start: number) => borrowing(() => fill(target, start));
    const store = { read, readNow: this.#store.readNow && fill };
    return new StoredRange(store, 0, byteLengthOf(type, sizeOf(dims))).asTensor(type, dims);
  }

  async read(target: Uint8Array, start: number): Promise<void> {
    if (this.#bytes) target.set(this.#bytes.subarray(start, start + target.length));
    else await this.#store.read(target, this.#position + start);
  }

  /** The bytes are valid only during the call. */
  peek<T>(look: (bytes: Uint8Array) => T): T {
    if (this.#bytes) return look(this.#bytes);
    const known = spare?.deref();
    const buffer =
      known && known.byteLength >= this.#length ? known : new ArrayBuffer(this.#length);
    spare = undefined;
    const result = look(this.#readNow(new Uint8Array(buffer, 0, this.#length)));
    spare = new WeakRef(buffer);
    return result;
  }

  /** Holds the bytes in memory until `giveBack`. */
  async borrow(): Promise<void> {
    if (this.#bytes) return;
    const bytes = new Uint8Array(this.#length);
    await this.read(bytes, 0);
    this.#bytes = bytes;
  }

  giveBack(): void {
    if (!this.#isKept) this.#bytes = undefined;
  }

  async keep(): Promise<void> {
    await this.borrow();
    this.#isKept = true;
  }

  #keepNow(): Uint8Array {
    this.#bytes ??= this.#readNow(new Uint8Array(this.#length));
    this.#isKept = true;
    return this.#bytes;
  }

  #readNow(target: Uint8Array): Uint8Array {
    if (!this.#store.readNow) throw new Unread(this);
    this.#store.readNow(target, this.#position);
    return target;
  }
}
