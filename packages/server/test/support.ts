import { createServer } from "@sardonyx/server";
import { open } from "../../../test/helpers/sessions.ts";

export * from "../../../test/helpers/sessions.ts";

export const LENGTH_HEADER = "inference-header-content-length";
export const NEGATE = { inputs: ["x: float32[batch, width]"], nodes: ["y = Neg(x)"] };

export const echo = (type) => ({ inputs: [`x: ${type}`], nodes: ["y = Identity(x)"] });
export const input = (data, shape = [1, data.length], datatype = "FP32", name = "x") => ({
  name,
  datatype,
  shape,
  data,
});

/** Calls a server's handler as a host would. */
export function clientOf(server) {
  const send = (path, init?) => server.fetch(new Request(`http://localhost${path}`, init));
  const post = (body, init?) => send("/v2/models/m/infer", { method: "POST", body, ...init });
  return {
    send,
    post,
    infer: (inputs, fields?, init?) => post(JSON.stringify({ inputs, ...fields }), init),
    postBinary(json, bytes) {
      const head = Buffer.from(JSON.stringify(json));
      return post(Buffer.concat([head, Buffer.from(bytes)]), {
        headers: { [LENGTH_HEADER]: `${head.length}` },
      });
    },
    metrics: async () => (await send("/metrics")).text(),
  };
}

/**
 * Serves what `graph` takes as the model "m". It notes the shape of each run, and can hold runs
 * back.
 */
export async function serve(parts, { batching, ...options } = {}) {
  const session = await open(parts);
  const [runs, logged] = [[], []];
  let gate = Promise.withResolvers();
  gate.resolve();
  const run = session.run.bind(session);
  session.run = async (feeds, runOptions) => {
    runs.push(Object.values(feeds)[0]?.dims.join("x"));
    await gate.promise;
    return run(feeds, runOptions);
  };
  const server = createServer([{ name: "m", session, batching }], {
    log: (line) => logged.push(line),
    ...options,
  });
  const hold = () => {
    gate = Promise.withResolvers();
    return gate.resolve;
  };
  return { ...clientOf(server), server, session, runs, logged, hold };
}

/** The data of the first output, or else the status and the error. */
export async function outcomeOf(pending) {
  const response = await pending;
  const { outputs, error } = await response.json();
  return response.ok ? outputs[0].data : `${response.status} ${error}`;
}

export async function splitBinary(response) {
  const body = Buffer.from(await response.arrayBuffer());
  const length = Number(response.headers.get(LENGTH_HEADER));
  return { json: JSON.parse(body.subarray(0, length).toString()), bytes: body.subarray(length) };
}

export async function until(isMet) {
  while (!(await isMet())) await Bun.sleep(2);
}
