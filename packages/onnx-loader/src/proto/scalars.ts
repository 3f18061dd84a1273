import type Long from "long";

/** A number where that is exact. */
export function integerOf(value: Long): number | bigint {
  const number = value.toNumber();
  return Number.isSafeInteger(number) ? number : value.toBigInt();
}

// A byte-order mark at the start of a token is part of the token.
const utf8 = /* @__PURE__ */ new TextDecoder("utf-8", { ignoreBOM: true });

export function textOf(bytes: Uint8Array): string {
  // Browsers do not decode from shared memory.
  return utf8.decode(bytes.buffer instanceof ArrayBuffer ? bytes : bytes.slice());
}
