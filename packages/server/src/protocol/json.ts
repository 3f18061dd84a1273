import { messageOf, quote } from "@sardonyx/core/plugin";
import { badRequest } from "../refusal.ts";

export type JsonObject = Readonly<Record<string, unknown>>;

/**
 * The start of a string, or a value that `JSON.parse` would refuse or round. A value counts only
 * where one may begin, or a single long word could hold millions.
 */
const TOKENS = /"|(?<=[ \t\r\n,:[])(?:NaN|-?Infinity|-?[1-9]\d{15,19}(?![\d.eE]))/g;
const LONG_INTEGER = /[^\d.]\d{16}/;

/** `start` is just after its opening quotation mark. */
function endOfString(text: string, start: number): number {
  let index = start;
  while (index < text.length && text[index] !== '"') index += text[index] === "\\" ? 2 : 1;
  return index + 1;
}

/**
 * Puts quotes around long integers, and around NaN and the infinities, which Python writes bare.
 */
function quoteInexact(text: string): string {
  const tokens = new RegExp(TOKENS);
  const parts: string[] = [];
  let copied = 0;
  for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
    if (match[0] === '"') {
      tokens.lastIndex = endOfString(text, tokens.lastIndex);
    } else {
      parts.push(text.slice(copied, match.index), `"${match[0]}"`);
      copied = tokens.lastIndex;
    }
  }
  return parts.join("") + text.slice(copied);
}

export function tryToParse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * The host's own parser is many times as fast as one that keeps digits, so the rare text that needs
 * it is adapted.
 */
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
