import { messageOf, quote } from "@sardonyx/core/plugin";
import { badRequest } from "../refusal.ts";

export type JsonObject = Readonly<Record<string, unknown>>;

/** An escape, a quotation mark, or a value that `JSON.parse` would refuse or round. */
const TOKENS = /\\.|"|NaN|-?Infinity|(?<![\d.eE+-])-?[1-9]\d{15,19}(?![\d.eE])/g;
const LONG_INTEGER = /[^\d.]\d{16}/;

/** Puts quotes around long integers, and around NaN and the infinities, which Python writes bare. */
function quoteInexact(text: string): string {
  let isInString = false;
  return text.replace(TOKENS, (token) => {
    if (token === '"') isInString = !isInString;
    return isInString || token === '"' ? token : `"${token}"`;
  });
}

function tryToParse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The host's own parser is many times as fast as one that keeps digits, so the rare text that needs it is adapted. */
export function parseJson(bytes: Uint8Array, keepsLongIntegers: boolean): unknown {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    const isPlain = !(keepsLongIntegers && LONG_INTEGER.test(text));
    return (isPlain ? tryToParse(text) : undefined) ?? JSON.parse(quoteInexact(text));
  } catch (error) {
    throw badRequest(`The body is not valid JSON in UTF-8: ${messageOf(error)}`);
  }
}

export function isObject(json: unknown): json is JsonObject {
  return typeof json === "object" && json !== null && !Array.isArray(json);
}

/** A few words for a message, however large the value is. */
export function describeJson(json: unknown): string {
  if (json === undefined) return "missing";
  if (Array.isArray(json)) return `a list of ${json.length}`;
  if (isObject(json)) return "an object";
  return typeof json === "string" ? quote(json) : String(json);
}
