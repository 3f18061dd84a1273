import { invalid } from "../invalid.ts";
import { decodeText, parseFile } from "./files.ts";
import { isObject, type Json, parseJson } from "./json.ts";

function labelsInJson(json: Json): string[] {
  const table = isObject(json) ? (json.id2label ?? json) : json;
  const labels = isObject(table) ? Object.keys(table).map((_, index) => table[index]) : table;
  if (Array.isArray(labels) && labels.every((label) => typeof label === "string")) return labels;
  throw invalid(
    'Labels in JSON must be a list of strings, or strings by number from 0, as in {"0": "cat"}.',
  );
}

/** Empty lines are left out. If one stood for a class, the count will not match the model's. */
function labelsInLines(text: string): string[] {
  return text
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter((line) => line !== "");
}

export function readLabels(path: string): Promise<string[]> {
  return parseFile(path, (bytes) => {
    const text = decodeText(bytes);
    return /\.json$/i.test(path) ? labelsInJson(parseJson(text)) : labelsInLines(text);
  });
}
