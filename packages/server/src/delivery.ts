// A host buffers whatever it is handed, for as long as a client cares not to read. So a long answer
// is handed over a piece at a time, and its request keeps its place in the queue until the last is
// taken.

import { messageOf, nextTask } from "@sardonyx/core/plugin";
import { type Bytes, joinBytes } from "./bytes.ts";

const PIECE_BYTES = 2 ** 18;

export interface Answer {
  readonly headers: Readonly<Record<string, string>>;
  /** The body, in parts of any size. */
  readonly parts: Iterable<Uint8Array>;
}

export interface Delivery {
  /** Says that the client went away. */
  readonly signal: AbortSignal;
  /** How many milliseconds the client may take over one piece. */
  readonly timeout: number;
  /** Is called once, when the answer has been handed over or given up. */
  onEnd(): void;
  /** Is told why an answer broke off while its client was still there. */
  onBreak(cause: string): void;
}

/**
 * Copies, so that a piece which lingers in the host does not keep a whole tensor alive. All but the
 * last are full.
 */
function* inPieces(parts: Iterable<Uint8Array>): Generator<Bytes, undefined> {
  let pending: Uint8Array[] = [];
  let room = PIECE_BYTES;
  for (let part of parts) {
    while (part.length >= room) {
      yield joinBytes([...pending, part.subarray(0, room)]);
      part = part.subarray(room);
      pending = [];
      room = PIECE_BYTES;
    }
    pending.push(part);
    room -= part.length;
  }
  yield joinBytes(pending);
}

function streamOf(
  first: Bytes,
  rest: Generator<Bytes, undefined>,
  delivery: Delivery,
): ReadableStream<Bytes> {
  const { signal, timeout, onEnd, onBreak } = delivery;
  let remaining: typeof rest | undefined = rest;
  let controller: ReadableStreamDefaultController<Bytes>;
  let timer: ReturnType<typeof setTimeout>;

  function end(): void {
    if (!remaining) return;
    remaining.return(undefined);
    remaining = undefined;
    clearTimeout(timer);
    signal.removeEventListener("abort", end);
    onEnd();
  }

  function offer(piece: Bytes): void {
    controller.enqueue(piece);
    timer = setTimeout(() => fail(`its client read nothing for ${timeout} ms.`), timeout);
  }

  function fail(cause: string): void {
    end();
    // Given an error, Bun and Deno would print it with its stack, as if the server had crashed.
    controller.error();
    onBreak(cause);
  }

  return new ReadableStream<Bytes>({
    start(given) {
      controller = given;
      offer(first);
      signal.addEventListener("abort", end);
    },
    async pull() {
      clearTimeout(timer);
      await nextTask();
      if (!remaining) return;
      try {
        const piece = remaining.next().value;
        if (piece) return offer(piece);
        end();
        controller.close();
      } catch (error) {
        fail(messageOf(error));
      }
    },
    cancel: end,
  });
}

export function deliver({ headers, parts }: Answer, delivery: Delivery): Response {
  const pieces = inPieces(parts);
  const first = pieces.next().value as Bytes;
  if (first.length === PIECE_BYTES) {
    return new Response(streamOf(first, pieces, delivery), { headers });
  }
  delivery.onEnd();
  return new Response(first, { headers });
}
