// The protocol's binary encoding, with no checks: all that the load and the peer need of it.

import { ARRAYS, type Value, type Values } from "../runtimes.ts";

const JSON_LENGTH = "inference-header-content-length";
const DATATYPES = { float32: "FP32", int64: "INT64" };

type Field = "inputs" | "outputs";

export interface Message {
  readonly headers: Record<string, string>;
  readonly body: Uint8Array<ArrayBuffer>;
}

export function encode(field: Field, values: Values): Message {
  const tensors = Object.entries(values).map(([name, { type, dims, data }]) => {
    return {
      name,
      datatype: DATATYPES[type],
      shape: dims,
      parameters: { binary_data_size: data.byteLength },
    };
  });
  const parameters = field === "inputs" ? { binary_data_output: true } : undefined;
  const json = Buffer.from(JSON.stringify({ [field]: tensors, parameters }));
  const parts = Object.values(values).map(({ data }) =>
    Buffer.from(data.buffer, data.byteOffset, data.byteLength),
  );
  return { headers: { [JSON_LENGTH]: `${json.length}` }, body: Buffer.concat([json, ...parts]) };
}

export function decode(field: Field, headers: Headers, body: ArrayBuffer): Values {
  let offset = Number(headers.get(JSON_LENGTH));
  const values: Record<string, Value> = {};
  for (const { name, datatype, shape, parameters } of JSON.parse(
    Buffer.from(body, 0, offset).toString(),
  )[field]) {
    const type = datatype === DATATYPES.int64 ? "int64" : "float32";
    values[name] = {
      type,
      dims: shape,
      data: new ARRAYS[type](body.slice(offset, offset + parameters.binary_data_size)),
    };
    offset += parameters.binary_data_size;
  }
  return values;
}
