// A large weight need never be in the host's memory: a backend can pack it from the file, a piece at a time. So such a
// constant knows where its bytes lie, and reads them only if its `data` is asked for. Then it keeps them.
//
// A file can be read at once, but a Blob cannot. There `data` throws `Unread`, and whoever can wait reads the bytes and
// tries again.

import { byteLengthOf, type DataType } from "./data-types.ts";
import { type Dims, sizeOf } from "./dims.ts";
import { bytesOf, fromBytes } from "./elements.ts";
import { Tensor } from "./tensor.ts";

/** Bytes that can be read again. It gives the same ones every time, or throws. */
export interface ByteStore {
  /** Fills all of `target`. */
  read(target: Uint8Array, position: number): Promise<void>;
  readNow?(target: Uint8Array, position: number): void;
}

export class Unread extends Error {
  readonly range: StoredRange;

  constructor(range: StoredRange) {
    super("A weight was needed before it could be read");
    this.range = range;
  }
}

/** One buffer serves all who only look, since fresh pages cost more than the reading. */
let spare: WeakRef<ArrayBuffer> | undefined;

/** The bytes of one constant, which its reshaped twins share. */
export class StoredRange {
  readonly store: ByteStore;
  readonly #position: number;
  readonly #length: number;
  #bytes: Uint8Array | undefined;
  #isKept = false;

  constructor(store: ByteStore, position: number, length: number) {
    this.store = store;
    this.#position = position;
    this.#length = length;
  }

  /** All of the bytes, which stay in memory from now on. */
  get bytes(): Uint8Array {
    this.#bytes ??= this.#readNow(new Uint8Array(this.#length));
    this.#isKept = true;
    return this.#bytes;
  }

  async read(target: Uint8Array, start: number): Promise<void> {
    if (this.#bytes) target.set(this.#bytes.subarray(start, start + target.length));
    else await this.store.read(target, this.#position + start);
  }

  /** The bytes are valid only during the call. */
  peek<T>(look: (bytes: Uint8Array) => T): T {
    if (this.#bytes) return look(this.#bytes);
    const known = spare?.deref();
    const buffer = known && known.byteLength >= this.#length ? known : new ArrayBuffer(this.#length);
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

  #readNow(target: Uint8Array): Uint8Array {
    if (!this.store.readNow) throw new Unread(this);
    this.store.readNow(target, this.#position);
    return target;
  }
}

export function storedTensor(type: DataType, dims: Dims, range: StoredRange): Tensor {
  let data: Tensor["data"] | undefined;
  const stored = {
    type,
    dims,
    size: sizeOf(dims),
    range,
    get data() {
      data ??= fromBytes(type, range.bytes, dims).data;
      return data;
    },
    reshape: (newDims: Dims) => storedTensor(type, newDims, range),
  };
  return Object.setPrototypeOf(stored, Tensor.prototype);
}

export function rangeOf(tensor: Tensor): StoredRange | undefined {
  return (tensor as { range?: StoredRange }).range;
}

/** Fills `target` with a tensor's bytes from `start` on, and leaves a stored one where it is. */
export async function readBytes(tensor: Tensor, target: Uint8Array, start = 0): Promise<void> {
  const range = rangeOf(tensor);
  if (range) await range.read(target, start);
  else target.set(bytesOf(tensor).subarray(start, start + target.length));
}

/** A tensor's bytes as a vector, which shares them. */
export function asBytes(tensor: Tensor): Tensor {
  const range = rangeOf(tensor);
  const dims = [byteLengthOf(tensor.type, tensor.size)];
  return range ? storedTensor("uint8", dims, range) : fromBytes("uint8", bytesOf(tensor), dims);
}

/** Repeats an action until it has had every weight that it reads. Those that it only peeks at are dropped again. */
export async function borrowing<T>(action: () => T): Promise<T> {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof Unread)) throw error;
    await error.range.borrow();
    return borrowing(action).finally(() => error.range.giveBack());
  }
}
