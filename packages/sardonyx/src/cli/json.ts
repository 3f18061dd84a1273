import { messageOf } from "@sardonyx/core/plugin";
import { LosslessNumber, parse } from "lossless-json";
import { invalid } from "../invalid.ts";

/** Numbers stay as they were written, since a double cannot hold every int64. */
export type Json = LosslessNumber | string | boolean | null | Json[] | JsonObject;

export interface JsonObject {
  [key: string]: Json;
}

export function isObject(json: Json | undefined): json is JsonObject {
  return (
    typeof json === "object" &&
    json !== null &&
    !Array.isArray(json) &&
    !(json instanceof LosslessNumber)
  );
}

/**
 * Python writes NaN and the infinities bare, which JSON forbids. Strings are matched only to be
 * passed over.
 */
function quoteNonFinite(text: string): string {
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|(NaN|-?Infinity)/g, (match, word) =>
    word ? `"${word}"` : match,
  );
}

export function parseJson(source: string): Json {
  const text = quoteNonFinite(source);
  try {
    return parse(text) as Json;
  } catch (error) {
    const locate = (_: string, position: string) => {
      const lines = text.slice(0, Number(position)).split(/\r\n?|\n/);
      return `at line ${lines.length}, column ${lines[lines.length - 1].length + 1}`;
    };
    throw invalid(
      `It is not valid JSON: ${messageOf(error).replace(/at position (\d+)/, locate)}.`,
      error,
    );
  }
}
