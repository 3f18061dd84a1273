// Follows the structure of JSON in its bytes. It builds nothing, so a message costs no more than
// its own size.

import { nextTask } from "@sardonyx/core/plugin";

const byteOf = (character: string) => character.charCodeAt(0);

export const SPACE = byteOf(" ");
export const COMMA = byteOf(",");
export const COLON = byteOf(":");
export const OPEN_LIST = byteOf("[");
export const CLOSE_LIST = byteOf("]");
export const OPEN_OBJECT = byteOf("{");
export const CLOSE_OBJECT = byteOf("}");
export const QUOTE = byteOf('"');
const BACKSLASH = byteOf("\\");

/** About a millisecond of work, after which the event loop gets a turn. */
export const TURN_BYTES = 2 ** 16;

function setOf(characters: string): Uint8Array {
  return Uint8Array.from({ length: 256 }, (_, byte) =>
    Number(characters.includes(String.fromCharCode(byte))),
  );
}

const IS_SPACE = setOf(" \t\r\n");
const IS_MARK = setOf('[]{},:"');

type Visitor = (byte: number, offset: number) => void;

class Walk {
  #offset = 0;
  #isInString = false;
  #isInWord = false;

  advance(bytes: Uint8Array, end: number, visit: Visitor): void {
    let offset = this.#offset;
    for (; offset < end; offset++) {
      const byte = bytes[offset];
      if (this.#isInString) {
        if (byte === BACKSLASH) offset++;
        else if (byte === QUOTE) this.#isInString = false;
      } else if (IS_MARK[byte]) {
        this.#isInString = byte === QUOTE;
        this.#isInWord = false;
        visit(byte, offset);
      } else if (IS_SPACE[byte]) {
        this.#isInWord = false;
      } else if (!this.#isInWord) {
        this.#isInWord = true;
        visit(byte, offset);
      }
    }
    this.#offset = offset;
  }
}

/** Visits each punctuation mark, and the first byte of each string, number and word. */
export async function walkJson(bytes: Uint8Array, visit: Visitor): Promise<void> {
  const walk = new Walk();
  for (let start = 0; start < bytes.length; start += TURN_BYTES) {
    if (start > 0) await nextTask();
    walk.advance(bytes, Math.min(start + TURN_BYTES, bytes.length), visit);
  }
}
