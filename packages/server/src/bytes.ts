import { nextTask } from "@sardonyx/core/plugin";

export type Bytes = Uint8Array<ArrayBuffer>;

/**
 * Copying so much into fresh pages takes some milliseconds, after which other requests get a turn.
 */
export const MOST_BYTES_AT_ONCE = 2 ** 22;

function roomFor(parts: readonly Uint8Array[]): Bytes {
  return new Uint8Array(parts.reduce((total, part) => total + part.length, 0));
}

export function joinBytes(parts: readonly Uint8Array[]): Bytes {
  const joined = roomFor(parts);
  let offset = 0;
  for (const part of parts) {
    joined.set(part, offset);
    offset += part.length;
  }
  return joined;
}

/** Views of the parts, in order. The event loop turns after each `MOST_BYTES_AT_ONCE`. */
export async function* inTurns(parts: readonly Uint8Array[]): AsyncGenerator<Uint8Array> {
  let sinceTurn = 0;
  for (const part of parts) {
    for (let start = 0; start < part.length; start += MOST_BYTES_AT_ONCE) {
      if (sinceTurn >= MOST_BYTES_AT_ONCE) {
        sinceTurn = 0;
        await nextTask();
      }
      const piece = part.subarray(start, start + MOST_BYTES_AT_ONCE);
      sinceTurn += piece.length;
      yield piece;
    }
  }
}

export async function joinInTurns(parts: readonly Uint8Array[]): Promise<Bytes> {
  const joined = roomFor(parts);
  let offset = 0;
  for await (const piece of inTurns(parts)) {
    joined.set(piece, offset);
    offset += piece.length;
  }
  return joined;
}
