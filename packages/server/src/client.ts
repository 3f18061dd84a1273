// A model on any server of the Open Inference Protocol that has the binary tensor extension, used
// as a session is.

import {
  type DataType,
  SardonyxError,
  Tensor,
  type TensorLike,
  type ValueInfo,
} from "@sardonyx/core";
import { messageOf, printable, quote } from "@sardonyx/core/plugin";
import { joinBytes } from "./bytes.ts";
import { JSON_LENGTH_HEADER, writeBinaryData } from "./protocol/binary-data.ts";
import { isObject, tryToParse } from "./protocol/json.ts";
import { readOutputs } from "./protocol/request.ts";
import { DATATYPES, type Port, readPorts } from "./protocol/signature.ts";

export interface ConnectOptions {
  /** Left out: the one that the server prefers. */
  readonly version?: string;
  /** Sent with each request, such as `{ authorization: "Bearer TOKEN" }`. */
  readonly headers?: Readonly<Record<string, string>>;
  /** Cancels the connecting. */
  readonly signal?: AbortSignal;
}

export interface RemoteRunOptions {
  /** Left out: all. */
  readonly outputs?: readonly string[];
  readonly signal?: AbortSignal;
}

export interface RemoteSession {
  /** A size that varies is "?". */
  readonly inputs: readonly ValueInfo[];
  readonly outputs: readonly ValueInfo[];
  run(
    feeds: Readonly<Record<string, TensorLike | undefined>>,
    options?: RemoteRunOptions,
  ): Promise<Record<string, Tensor>>;
}

type FailureCode = "LOAD_FAILED" | "BACKEND_FAILED";

/** As much of an error page as a message shows. */
const SHOWN_CHARACTERS = 500;

/** A gateway or a web framework refuses in a form of its own, which is shown as it is. */
function causeIn(body: string): string {
  const json = tryToParse(body);
  return isObject(json) && typeof json.error === "string" ? json.error : body;
}

async function refusalOf(response: Response, code: FailureCode): Promise<SardonyxError> {
  const { status } = response;
  const cause = causeIn(await response.text()).slice(0, SHOWN_CHARACTERS);
  const isBadFeed = code === "BACKEND_FAILED" && (status === 400 || status === 413);
  return new SardonyxError(
    isBadFeed ? "INVALID_FEED" : code,
    `The server answered ${status}: ${printable(cause)}`,
  );
}

/** Whatever goes wrong becomes a `SardonyxError`. */
async function exchange<T>(
  url: string,
  init: RequestInit,
  code: FailureCode,
  read: (response: Response) => Promise<T>,
): Promise<T> {
  try {
    const response = await fetch(url, init);
    if (!response.ok) throw await refusalOf(response, code);
    return await read(response);
  } catch (error) {
    if (init.signal?.aborted) {
      throw new SardonyxError("ABORTED", "The request was cancelled.", { cause: error });
    }
    if (error instanceof SardonyxError) throw error;
    throw new SardonyxError(code, `No valid answer came from ${quote(url)}: ${messageOf(error)}`, {
      cause: error,
    });
  }
}

function describe(ports: ReadonlyMap<string, Port>): ValueInfo[] {
  return [...ports.values()].map(({ name, type, shape }) => ({
    name,
    type,
    dims: shape.map((size) => (size < 0 ? "?" : size)),
  }));
}

function writeInput(name: string, feed: TensorLike): { heading: object; bytes: Uint8Array } {
  const datatype = DATATYPES[feed?.type];
  if (!datatype) {
    throw new SardonyxError(
      "INVALID_FEED",
      `Input ${quote(name)} must be a tensor of a type that the protocol has.`,
    );
  }
  const bytes = writeBinaryData(new Tensor(feed.type as DataType, feed.data as never, feed.dims));
  return {
    heading: { name, datatype, shape: feed.dims, parameters: { binary_data_size: bytes.length } },
    bytes,
  };
}

/** With no names, as where the metadata has none, a server answers with all. */
function askFor(outputs: readonly string[]): object {
  if (outputs.length === 0) return { parameters: { binary_data_output: true } };
  return { outputs: outputs.map((name) => ({ name, parameters: { binary_data: true } })) };
}

/** `url` is the server's root, such as "http://localhost:8000". */
export async function connect(
  url: string | URL,
  model: string,
  options: ConnectOptions = {},
): Promise<RemoteSession> {
  const version =
    options.version === undefined ? "" : `/versions/${encodeURIComponent(options.version)}`;
  const route = `${String(url).replace(/\/+$/, "")}/v2/models/${encodeURIComponent(model)}${version}`;
  const ports = await exchange(
    route,
    { headers: options.headers, signal: options.signal },
    "LOAD_FAILED",
    async (response) => {
      const { inputs, outputs } = await response.json();
      return { inputs: readPorts(inputs, "input"), outputs: readPorts(outputs, "output") };
    },
  );

  return {
    inputs: describe(ports.inputs),
    outputs: describe(ports.outputs),

    async run(feeds, { outputs = [...ports.outputs.keys()], signal } = {}) {
      if (!isObject(feeds)) {
        throw new SardonyxError("INVALID_FEED", "run takes an object of tensors, by input name.");
      }
      const inputs = Object.entries(feeds).flatMap(([name, feed]) =>
        feed === undefined ? [] : writeInput(name, feed),
      );
      const message = {
        inputs: inputs.map(({ heading }) => heading),
        ...askFor(outputs),
      };
      const json = new TextEncoder().encode(JSON.stringify(message));
      const body = joinBytes([json, ...inputs.map(({ bytes }) => bytes)]);
      const headers = new Headers(options.headers);
      headers.set("content-type", "application/octet-stream");
      headers.set(JSON_LENGTH_HEADER, `${json.length}`);
      return exchange(
        `${route}/infer`,
        { method: "POST", headers, body, signal },
        "BACKEND_FAILED",
        async (response) => {
          const answer = new Uint8Array(await response.arrayBuffer());
          const results = await readOutputs(answer, response.headers.get(JSON_LENGTH_HEADER));
          const missing = outputs.find((name) => !results.has(name));
          if (missing !== undefined) throw new Error(`It lacks the output ${quote(missing)}.`);
          return Object.fromEntries(results);
        },
      );
    },
  };
}
