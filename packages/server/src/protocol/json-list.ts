// Reads a tensor's list of data, flat or nested as its shape says, a piece at a time.

import { type Dims, formatDims, nextTask, sizeOf } from "@sardonyx/core/plugin";
import { joinBytes } from "../bytes.ts";
import { badRequest, type Refusal } from "../refusal.ts";
import { parseJson } from "./json.ts";
import {
  CLOSE_LIST,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  OPEN_LIST,
  OPEN_OBJECT,
  SPACE,
  TURN_BYTES,
  walkJson,
} from "./json-walk.ts";
import { type Port, titleOf } from "./signature.ts";

const [OPENING, CLOSING] = [Uint8Array.of(OPEN_LIST), Uint8Array.of(CLOSE_LIST)];
/** As much of a value as a message shows. */
const SHOWN_BYTES = 40;
const PIECES_PER_COLLECTION = 2 ** 22 / TURN_BYTES;

export function wrongCount(port: Port, shape: Dims, count: number): Refusal {
  const problem = `has shape ${formatDims(shape)}, which needs ${sizeOf(shape)} elements`;
  return badRequest(`${titleOf(port)} ${problem}, but its data has ${count}.`);
}

/**
 * Checks the nesting, and blanks the brackets in place, which leaves values between commas. Returns
 * those in pieces. Nothing is allocated on the word of the shape alone.
 */
export async function flatten(text: Uint8Array, shape: Dims, port: Port): Promise<Uint8Array[]> {
  const pieces: Uint8Array[] = [];
  /** The items so far of each list that is open. */
  const counts: number[] = [];
  let [previous, pieceStart, isNested] = [COMMA, 0, false];

  const misfit = (axis: number, found: string) =>
    badRequest(
      `${titleOf(port)} has shape ${formatDims(shape)}, but on axis ${axis} its data has ${found}.`,
    );
  const misplaced = (offset: number) =>
    badRequest(
      `The data of ${titleOf(port, false)} is not a valid JSON list of values, at its byte ${offset}.`,
    );

  function closeList(): void {
    const count = counts.pop() as number;
    if (!isNested && count !== sizeOf(shape)) throw wrongCount(port, shape, count);
    if (isNested && count !== shape[counts.length]) {
      throw misfit(counts.length, `a list of ${count}`);
    }
  }

  function startItem(byte: number, offset: number): void {
    const depth = counts.length;
    if (depth === 1 && counts[0] === 0) isNested = byte === OPEN_LIST;
    if (depth > 0) counts[depth - 1]++;
    const wantsList = depth < (isNested ? shape.length : 1);
    if (byte === OPEN_LIST) {
      if (!wantsList) throw misfit(depth - 1, "a list in place of a value");
      counts.push(0);
    } else if (wantsList) {
      const [shown] = new TextDecoder()
        .decode(text.subarray(offset, offset + SHOWN_BYTES))
        .split(/[,\]\s]/);
      throw misfit(depth, shown);
    }
  }

  await walkJson(text, (byte, offset) => {
    const isBeforeItem = previous === COMMA || previous === OPEN_LIST;
    if (byte === OPEN_OBJECT || byte === CLOSE_OBJECT || byte === COLON) throw misplaced(offset);
    if (byte === CLOSE_LIST) {
      if (previous === COMMA) throw misplaced(offset);
      closeList();
    } else if (isBeforeItem === (byte === COMMA)) {
      throw misplaced(offset);
    } else if (isBeforeItem) {
      startItem(byte, offset);
    } else if (offset - pieceStart >= TURN_BYTES) {
      pieces.push(text.subarray(pieceStart, offset));
      pieceStart = offset + 1;
    }
    if (byte === OPEN_LIST || byte === CLOSE_LIST) text[offset] = SPACE;
    previous = byte;
  });
  // Empty lists leave only commas.
  return sizeOf(shape) === 0 ? [new Uint8Array()] : [...pieces, text.subarray(pieceStart)];
}

/**
 * Left alone, Bun keeps the parsed pieces of a large body to its end, at several times its size.
 */
function askForCollection(): void {
  (globalThis as { Bun?: { gc(isBlocking: boolean): void } }).Bun?.gc(false);
}

export async function* valuesOf(
  pieces: readonly Uint8Array[],
  keepsLongIntegers: boolean,
): AsyncGenerator<unknown[]> {
  for (const [index, piece] of pieces.entries()) {
    if (index > 0) await nextTask();
    if ((index + 1) % PIECES_PER_COLLECTION === 0) askForCollection();
    yield parseJson(joinBytes([OPENING, piece, CLOSING]), keepsLongIntegers) as unknown[];
  }
}
