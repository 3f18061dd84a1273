import type { ModelSource } from "@sardonyx/onnx-loader";

/** Unlike `instanceof`, this also knows the buffers of other realms. */
export function isBuffer(value: unknown): value is ArrayBufferLike {
  return Object.prototype.toString.call(value).endsWith("ArrayBuffer]");
}

export function isModelSource(value: unknown): value is ModelSource {
  if (typeof value === "string" || isBuffer(value) || ArrayBuffer.isView(value)) return true;
  return value instanceof Blob || value instanceof URL || value instanceof Response;
}

function checkBound(
  name: string,
  value: unknown,
  least: number,
  most: number,
): asserts value is number {
  if (typeof value !== "number") {
    throw new TypeError(`'${name}' must be a number, not ${typeof value}.`);
  }
  if (!Number.isInteger(value) || value < least || value > most) {
    throw new RangeError(
      `'${name}' must be a whole number from ${least} to ${most}, not ${value}.`,
    );
  }
}

/** Without a length, the part reaches to the end. */
export function partOfBuffer(
  buffer: ArrayBufferLike,
  byteOffset: unknown = 0,
  byteLength?: unknown,
): Uint8Array {
  checkBound("byteOffset", byteOffset, 0, buffer.byteLength - 1);
  const rest = buffer.byteLength - byteOffset;
  const length = byteLength ?? rest;
  checkBound("byteLength", length, 1, rest);
  return new Uint8Array(buffer, byteOffset, length);
}

/**
 * A session's weights may be views of its bytes. The other runtimes copy them, so their callers
 * feel free to reuse them.
 */
export function unshared(source: ModelSource): ModelSource {
  if (isBuffer(source)) return source.slice(0);
  if (!ArrayBuffer.isView(source)) return source;
  return source.buffer.slice(source.byteOffset, source.byteOffset + source.byteLength);
}
