// Reads a request's body within the limits on size and time, however it is framed or compressed.

import { messageOf, quote } from "@sardonyx/core/plugin";
import { type Bytes, joinInTurns, MOST_BYTES_AT_ONCE } from "./bytes.ts";
import type { Settings } from "./options.ts";
import { abandoned, badRequest, Refusal } from "./refusal.ts";

/** A host may inflate a whole chunk at once, to a thousand times its size. */
const COMPRESSED_CHUNK_BYTES = 2 ** 13;

function tooLarge(limit: number): Refusal {
  return new Refusal(413, `The body is larger than the limit of ${limit} bytes.`);
}

async function collect(reader: ReadableStreamDefaultReader<Bytes>, limit: number): Promise<Bytes> {
  const chunks: Bytes[] = [];
  let total = 0;
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    total += next.value.length;
    if (total > limit) throw tooLarge(limit);
    chunks.push(next.value);
  }
  return joinInTurns(chunks);
}

async function receive(request: Request, limit: number): Promise<Bytes> {
  const length = request.headers.has("transfer-encoding")
    ? null
    : request.headers.get("content-length");
  if (Number(length) > limit) throw tooLarge(limit);
  try {
    // The host holds a body to its declared length, and reads it faster than a stream does.
    const isShort = length !== null && Number(length) <= MOST_BYTES_AT_ONCE;
    if (isShort || !request.body) return new Uint8Array(await request.arrayBuffer());
    return await collect(request.body.getReader(), limit);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw request.signal.aborted
      ? abandoned()
      : badRequest(`The body broke off: ${messageOf(error)}`);
  }
}

function inTime(arrival: Promise<Bytes>, timeout: number): Promise<Bytes> {
  return new Promise((resolve, reject) => {
    const giveUp = () =>
      reject(new Refusal(408, `The body took over ${timeout} ms.`, { connection: "close" }));
    const timer = setTimeout(giveUp, timeout);
    arrival.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

async function decompress(bytes: Bytes, format: "gzip" | "deflate", limit: number): Promise<Bytes> {
  let offset = 0;
  const chunks = new ReadableStream<BufferSource>({
    pull(controller) {
      if (offset >= bytes.length) return controller.close();
      controller.enqueue(bytes.subarray(offset, offset + COMPRESSED_CHUNK_BYTES));
      offset += COMPRESSED_CHUNK_BYTES;
    },
  });
  const reader = chunks.pipeThrough(new DecompressionStream(format)).getReader();
  try {
    return await collect(reader, limit);
  } catch (error) {
    reader.cancel().catch(() => {});
    throw error instanceof Refusal ? error : badRequest(`The body is not valid ${format} data.`);
  }
}

export async function readBody(
  request: Request,
  { maxBodyBytes, uploadTimeout }: Settings,
): Promise<Bytes> {
  const encoding = request.headers.get("content-encoding")?.toLowerCase() || "identity";
  if (encoding !== "identity" && encoding !== "gzip" && encoding !== "deflate") {
    throw new Refusal(415, `Content-Encoding may be gzip or deflate, not ${quote(encoding)}.`);
  }
  const bytes = await inTime(receive(request, maxBodyBytes), uploadTimeout);
  if (bytes.length > maxBodyBytes) throw tooLarge(maxBodyBytes);
  return encoding === "identity" ? bytes : decompress(bytes, encoding, maxBodyBytes);
}
