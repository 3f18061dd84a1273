import type { Tensor } from "@sardonyx/core";
import { nextTask } from "@sardonyx/core/plugin";
import type { Answer } from "../delivery.ts";
import { badRequest } from "../refusal.ts";
import { JSON_LENGTH_HEADER, writeBinaryData } from "./binary-data.ts";
import { writeJsonData } from "./json-data.ts";
import { SPACE } from "./json-walk.ts";
import type { InferenceRequest } from "./request.ts";

/**
 * The JSON is padded with spaces, so that a client can view the first tensor after it without a
 * copy.
 */
const ALIGNMENT = 8;
/** Some 300 MB of text. The longest string that a JavaScript client can parse is not much more. */
const MOST_JSON_VALUES = 2 ** 24;
const PIECE_CHARACTERS = 2 ** 16;

interface Entry {
  readonly heading: object;
  /** Left out where the data follows in binary. */
  readonly data?: Tensor;
}

/**
 * The text of an object up to the value of one more field, which `JSON.stringify` could not write
 * in pieces.
 */
function upToField(object: object, field: string): string {
  return `${JSON.stringify(object).slice(0, -1)},"${field}":`;
}

function* writeMessage(heading: object, entries: readonly Entry[]): Generator<string> {
  yield `${upToField(heading, "outputs")}[`;
  for (const [index, entry] of entries.entries()) {
    if (index > 0) yield ",";
    yield entry.data ? upToField(entry.heading, "data") : JSON.stringify(entry.heading);
    if (!entry.data) continue;
    yield* writeJsonData(entry.data);
    yield "}";
  }
  yield "]}";
}

function* encode(texts: Iterable<string>): Generator<Uint8Array> {
  const encoder = new TextEncoder();
  let pending = "";
  for (const text of texts) {
    pending += text;
    if (pending.length < PIECE_CHARACTERS) continue;
    yield encoder.encode(pending);
    pending = "";
  }
  if (pending) yield encoder.encode(pending);
}

function checkJsonSize(entries: readonly Entry[]): void {
  const values = entries.reduce((total, { data }) => total + (data?.size ?? 0), 0);
  if (values <= MOST_JSON_VALUES) return;
  const advice = 'Ask for binary, with "parameters": {"binary_data_output": true}.';
  throw badRequest(
    `The answer has ${values} values, and one in JSON may have ${MOST_JSON_VALUES}. ${advice}`,
  );
}

/** `results` are in the order of the request's outputs. */
export async function writeAnswer(
  model: { readonly name: string; readonly version: string },
  { id, outputs }: Pick<InferenceRequest, "id" | "outputs">,
  results: readonly Tensor[],
): Promise<Answer> {
  const binaryParts: Uint8Array[] = [];
  const entries = outputs.map(({ port, isBinary }, index): Entry => {
    const heading = { name: port.name, datatype: port.datatype, shape: results[index].dims };
    if (!isBinary) return { heading, data: results[index] };
    const bytes = writeBinaryData(results[index]);
    binaryParts.push(bytes);
    return { heading: { ...heading, parameters: { binary_data_size: bytes.length } } };
  });
  checkJsonSize(entries);
  const json = encode(
    writeMessage({ model_name: model.name, model_version: model.version, id }, entries),
  );
  if (binaryParts.length === 0) {
    return { headers: { "content-type": "application/json" }, parts: json };
  }

  // A header gives the length of the JSON, so it is all written first.
  const jsonParts: Uint8Array[] = [];
  let length = 0;
  for (const part of json) {
    if (length > 0) await nextTask();
    jsonParts.push(part);
    length += part.length;
  }
  const padding = new Uint8Array((ALIGNMENT - (length % ALIGNMENT)) % ALIGNMENT).fill(SPACE);
  const headers = {
    "content-type": "application/octet-stream",
    [JSON_LENGTH_HEADER]: `${length + padding.length}`,
  };
  return { headers, parts: [...jsonParts, padding, ...binaryParts] };
}
