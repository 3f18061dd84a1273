// How the two builds of the kernels are embedded. They are nearly the same, so their pieces take
// turns in one deflated stream, where the second build costs a sixth of the first.

export const PIECE_BYTES = 8192;

export function fromBase64(base64: string): Uint8Array<ArrayBuffer> {
  if (typeof Uint8Array.fromBase64 === "function") return Uint8Array.fromBase64(base64);
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

async function inflate(deflated: Uint8Array<ArrayBuffer>, byteLength: number): Promise<Uint8Array> {
  const { readable, writable } = new DecompressionStream("gzip");
  const writer = writable.getWriter();
  const writing = writer.write(deflated).then(() => writer.close());
  const reader = readable.getReader();
  const bytes = new Uint8Array(byteLength);
  for (let filled = 0, chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    bytes.set(chunk.value, filled);
    filled += chunk.value.length;
  }
  await writing;
  return bytes;
}

/** Each build has this many pieces. The shorter is padded with zeros. */
export function countPieces(lengths: readonly number[]): number {
  return Math.ceil(Math.max(...lengths) / PIECE_BYTES);
}

/** `lengths` are those of all the builds. */
export async function extractBuild(
  base64: string,
  lengths: readonly number[],
  index: number,
): Promise<Uint8Array<ArrayBuffer>> {
  const pieces = countPieces(lengths);
  const all = await inflate(fromBase64(base64), pieces * lengths.length * PIECE_BYTES);
  const build = new Uint8Array(pieces * PIECE_BYTES);
  for (let piece = 0; piece < pieces; piece++) {
    const start = (piece * lengths.length + index) * PIECE_BYTES;
    build.set(all.subarray(start, start + PIECE_BYTES), piece * PIECE_BYTES);
  }
  return build.subarray(0, lengths[index]);
}
