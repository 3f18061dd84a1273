// A large weight need never be in the host's memory: a backend can pack it from the file, a piece
// at a time. So such a constant knows where its bytes lie, and reads them only if its `data` is
// asked for. Then it keeps them.
//
// A file can be read at once, but a Blob cannot. There `data` throws `Unread`, and whoever can wait
// reads the bytes and tries again.

import { byteLengthOf } from "./data-types.ts";
import { bytesOf, fromBytes } from "./elements.ts";
import type { StoredRange } from "./stored-range.ts";
import type { Tensor } from "./tensor.ts";

export class Unread extends Error {
  readonly range: StoredRange;

  constructor(range: StoredRange) {
    super("A weight was needed before it could be read");
    this.range = range;
  }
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
  const dims = [byteLengthOf(tensor.type, tensor.size)];
  return rangeOf(tensor)?.asTensor("uint8", dims) ?? fromBytes("uint8", bytesOf(tensor), dims);
}

/**
 * Repeats an action until it has had every weight that it reads. Those that it only peeks at are
 * dropped again.
 */
export async function borrowing<T>(action: () => T): Promise<T> {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof Unread)) throw error;
    await error.range.borrow();
    return borrowing(action).finally(() => error.range.giveBack());
  }
}
