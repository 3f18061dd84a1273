// The server that one would otherwise write: Bun.serve around onnxruntime-node.
// Usage: peer.ts FOLDER THREADS

import { open } from "../runtimes.ts";
import { decode, encode } from "./wire.ts";

const [folder, threads] = process.argv.slice(2);
const runtime = await open("onnxruntime-node", folder, Number(threads));

const server = Bun.serve({
  hostname: "127.0.0.1",
  port: 0,
  idleTimeout: 0,
  async fetch(request) {
    const inputs = Object.entries(decode("inputs", request.headers, await request.arrayBuffer()));
    const outputs = await runtime.run(
      Object.fromEntries(inputs.map(([name, value]) => [name, runtime.tensor(value)])),
    );
    const { body, headers } = encode("outputs", outputs);
    return new Response(body, { headers });
  },
});
console.log(JSON.stringify({ url: server.url.origin }));
