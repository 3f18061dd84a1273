import type { Tensor } from "@sardonyx/core";
import { joinBytes } from "../bytes.ts";
import { JSON_LENGTH_HEADER, writeBinaryData } from "./binary-data.ts";
import { writeJsonData } from "./json-data.ts";
import type { InferenceRequest } from "./request.ts";

/** The JSON is padded with spaces, so that a client can view the first tensor after it without a copy. */
const ALIGNMENT = 8;
const SPACE = 32;

/** Adds a field that is JSON text already, since `JSON.stringify` cannot write 64-bit integers. */
function withField(object: object, field: string, text: string): string {
  return `${JSON.stringify(object).slice(0, -1)},"${field}":${text}}`;
}

/** `results` are in the order of the request's outputs. */
export function writeResponse(
  model: { readonly name: string; readonly version: string },
  { id, outputs }: InferenceRequest,
  results: readonly Tensor[],
): Response {
  const binaryParts: Uint8Array[] = [];
  const entries = outputs.map(({ port, isBinary }, index) => {
    const heading = { name: port.name, datatype: port.datatype, shape: results[index].dims };
    if (!isBinary) return withField(heading, "data", writeJsonData(results[index]));
    const bytes = writeBinaryData(results[index]);
    binaryParts.push(bytes);
    return JSON.stringify({ ...heading, parameters: { binary_data_size: bytes.length } });
  });
  const text = withField({ model_name: model.name, model_version: model.version, id }, "outputs", `[${entries}]`);
  if (binaryParts.length === 0) return new Response(text, { headers: { "content-type": "application/json" } });

  const json = new TextEncoder().encode(text);
  const padding = new Uint8Array((ALIGNMENT - (json.length % ALIGNMENT)) % ALIGNMENT).fill(SPACE);
  const headers = {
    "content-type": "application/octet-stream",
    [JSON_LENGTH_HEADER]: `${json.length + padding.length}`,
  };
  return new Response(joinBytes([json, padding, ...binaryParts]), { headers });
}
