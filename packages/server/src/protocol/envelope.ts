// A message is a small envelope around lists of data that may be huge. Only the envelope goes to
// `JSON.parse` whole, which takes a hundred bytes of memory for each "[" and cannot be interrupted.

import { MAX_RANK } from "@sardonyx/core/plugin";
import { joinBytes } from "../bytes.ts";
import { badRequest } from "../refusal.ts";
import { parseJson } from "./json.ts";
import {
  CLOSE_LIST,
  CLOSE_OBJECT,
  COLON,
  OPEN_LIST,
  OPEN_OBJECT,
  QUOTE,
  walkJson,
} from "./json-walk.ts";

/** The message, its list of tensors, and one tensor. */
const TENSOR_DEPTH = 3;
const MOST_DEPTH = TENSOR_DEPTH + MAX_RANK;
const MOST_TOKENS = 100_000;

export interface Envelope {
  /** In it, a tensor's "data" that was a list is `[index]`. */
  readonly json: unknown;
  /** The text of those lists. */
  readonly lists: readonly Uint8Array[];
}

export async function openEnvelope(
  bytes: Uint8Array,
  keepsLongIntegers: boolean,
): Promise<Envelope> {
  const parts: Uint8Array[] = [];
  const lists: Uint8Array[] = [];
  let [depth, tokens, previous, keyStart, keyEnd, partStart] = [0, 0, 0, 0, 0, 0];
  let listStart: number | undefined;

  const startsData = () =>
    depth === TENSOR_DEPTH &&
    previous === COLON &&
    parseJson(bytes.subarray(keyStart, keyEnd), false) === "data";

  function lift(start: number, end: number): void {
    parts.push(bytes.subarray(partStart, start), new TextEncoder().encode(`[${lists.length}]`));
    lists.push(bytes.subarray(start, end));
    partStart = end;
  }

  await walkJson(bytes, (byte, offset) => {
    if (listStart === undefined) {
      if (++tokens > MOST_TOKENS) {
        throw badRequest(`The JSON has over ${MOST_TOKENS} parts outside its tensors' data.`);
      }
      if (byte === OPEN_LIST && startsData()) listStart = offset;
      if (byte === QUOTE) keyStart = offset;
      if (byte === COLON) keyEnd = offset;
      previous = byte;
    }
    if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
      if (++depth > MOST_DEPTH) {
        throw badRequest(`The JSON is nested more than ${MOST_DEPTH} deep.`);
      }
    } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) {
      if (--depth > TENSOR_DEPTH || listStart === undefined) return;
      lift(listStart, offset + 1);
      listStart = undefined;
    }
  });
  if (listStart !== undefined) {
    throw badRequest("The body is not valid JSON: it ends inside a tensor's data.");
  }
  return {
    json: parseJson(joinBytes([...parts, bytes.subarray(partStart)]), keepsLongIntegers),
    lists,
  };
}
