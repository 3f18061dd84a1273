import type { Transfer } from "./transfer.ts";

/** A server's word is not enough to reserve more than this. */
const LARGEST_RESERVATION = 2 ** 31 - 1;

const ADVICE: Readonly<Record<number, string | undefined>> = {
  401: "the file needs a login",
  403: "access is denied",
  404: "there is no such file",
};

function declaredSize({ headers }: Response): number | undefined {
  // The length of a compressed body says nothing about the bytes that come out of it.
  const size = headers.has("content-encoding") ? 0 : Number(headers.get("content-length"));
  return Number.isSafeInteger(size) && size > 0 ? size : undefined;
}

export async function readResponse(response: Response, transfer: Transfer): Promise<Uint8Array> {
  if (response.bodyUsed) throw new Error("the body of the Response has already been read");
  const reader = response.body?.getReader();
  const cancel = () => reader?.cancel().catch(() => {});
  transfer.signal?.addEventListener("abort", cancel);
  try {
    const { ok, status } = response;
    if (!ok) throw new Error(`the server answered HTTP ${status}${ADVICE[status] ? ` (${ADVICE[status]})` : ""}`);
    return reader ? await collect(reader, declaredSize(response), transfer) : new Uint8Array(0);
  } finally {
    transfer.signal?.removeEventListener("abort", cancel);
    cancel();
  }
}

/** Where the size is right, the chunks go straight to their place, and the file is never in memory twice. */
async function collect(
  reader: ReadableStreamDefaultReader<Uint8Array>,
  size: number | undefined,
  transfer: Transfer,
): Promise<Uint8Array> {
  transfer.begin(size);
  const reserved = new Uint8Array(size && size <= LARGEST_RESERVATION ? size : 0);
  const overflow: { chunk: Uint8Array; offset: number }[] = [];
  let length = 0;
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    const chunk = next.value;
    if (length + chunk.length <= reserved.length) reserved.set(chunk, length);
    else overflow.push({ chunk, offset: length });
    length += chunk.length;
    transfer.advance(chunk.length);
  }
  if (overflow.length === 0) return reserved.subarray(0, length);
  const bytes = new Uint8Array(length);
  bytes.set(reserved);
  for (const { chunk, offset } of overflow) bytes.set(chunk, offset);
  return bytes;
}
