const SIGNATURE_BYTES = 8;
/** A chunk is its length and type, then its data, then a checksum. */
const CHUNK = { head: 8, tail: 4 };

export const IDAT = 0x49444154;
export const IEND = 0x49454e44;
export const EXIF = 0x65584966;

export interface Chunk {
  readonly type: number;
  /** Its offset in the file. */
  readonly start: number;
  readonly data: Uint8Array;
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function join(parts: readonly Uint8Array[]): Uint8Array {
  const joined = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    joined.set(part, offset);
    offset += part.length;
  }
  return joined;
}

/** Its checksum is left at zero. */
export function makeChunk(type: number, data: Uint8Array): Uint8Array {
  const bytes = join([new Uint8Array(CHUNK.head), data, new Uint8Array(CHUNK.tail)]);
  viewOf(bytes).setUint32(0, data.length);
  viewOf(bytes).setUint32(4, type);
  return bytes;
}

export function chunksOf(file: Uint8Array): Chunk[] {
  const view = viewOf(file);
  const chunks: Chunk[] = [];
  for (let start = SIGNATURE_BYTES; view.getUint32(start + 4) !== IEND; ) {
    const dataEnd = start + CHUNK.head + view.getUint32(start);
    chunks.push({ type: view.getUint32(start + 4), start, data: file.subarray(start + CHUNK.head, dataEnd) });
    start = dataEnd + CHUNK.tail;
  }
  return chunks;
}
