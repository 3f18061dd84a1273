/** What the start of a weights file tells. */
export interface Header {
  /** In bytes. */
  readonly length: number;
  /** Whether the file is so old that `[connected]` weights are [in][out]. */
  readonly isTransposed: boolean;
  /** Whether AlexeyAB's Darknet saved it. The original always writes revision 0. */
  readonly isFromFork: boolean;
}

const VERSION_BYTES = 12;
const CURRENT_VERSION = [0, 2, 5];

function versionOf(bytes: Uint8Array): number[] {
  if (bytes.length < VERSION_BYTES) return CURRENT_VERSION;
  const view = new DataView(bytes.buffer, bytes.byteOffset, VERSION_BYTES);
  return [0, 4, 8].map((offset) => view.getInt32(offset, true));
}

/** After the version comes the count of images seen, which has had 64 bits since version 0.2. */
export function readHeader(bytes: Uint8Array): Header {
  const [major, minor, revision] = versionOf(bytes);
  return {
    length: VERSION_BYTES + (major * 10 + minor >= 2 ? 8 : 4),
    isTransposed: major > 1000 || minor > 1000,
    isFromFork: revision > 0,
  };
}
