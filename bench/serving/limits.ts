// Checks that `sardonyx serve` stays small and answers health checks, on Bun and Node, while
// clients do their worst within its limits.

import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  encodeModelProto,
  makeModel,
  makeNode,
  makeValueInfo,
  onnx,
} from "@sardonyx/onnx-loader/proto";
import {
  MODEL_NAME,
  type Server,
  SLOWEST_HEALTH_CHECK,
  startSardonyx,
  timeHealthCheck,
} from "./servers.ts";

const MIB = 2 ** 20;
const ROUTE = `/v2/models/${MODEL_NAME}/infer`;
const LARGEST_BODY = 64 * MIB;
const ANSWER_BYTES = 16 * MIB;
const STALLED_READERS = 30;
const PLACES = 2;

interface Strain {
  readonly title: string;
  readonly model: Uint8Array;
  /** The bound that docs/serving.md gives. */
  readonly mostGrowth: number;
  apply(server: Server): Promise<void>;
}

function oneNode(
  operator: string,
  input: onnx.ValueInfoProto,
  output: onnx.ValueInfoProto,
): Uint8Array {
  const node = makeNode(operator, ["x"], ["y"]);
  const graph = new onnx.GraphProto({ input: [input], output: [output], node: [node] });
  return encodeModelProto(
    makeModel(graph, { irVersion: 10, opsets: { "": 21 }, producer: "", props: {} }),
  );
}

async function stallReaders({ url }: Server): Promise<void> {
  const inputs = [{ name: "x", datatype: "INT64", shape: [1], data: [ANSWER_BYTES / 4] }];
  const body = JSON.stringify({ inputs, parameters: { binary_data_output: true } });
  const sockets = Array.from({ length: STALLED_READERS }, () =>
    connect(Number(new URL(url).port), "127.0.0.1"),
  );
  await Promise.all(sockets.map((socket) => once(socket.pause(), "connect")));
  for (const socket of sockets) {
    socket.write(
      `POST ${ROUTE} HTTP/1.1\r\nHost: localhost\r\nContent-Length: ${body.length}\r\n\r\n${body}`,
    );
    await Bun.sleep(50);
  }
  await Bun.sleep(2000);
  for (const socket of sockets) socket.destroy();
}

/** The body is made at once, so that making it holds up no health check. */
function poster(parts: BlobPart[], status: number, headers?: HeadersInit): Strain["apply"] {
  const body = new Blob(parts);
  return async ({ url }) => {
    const response = await fetch(url + ROUTE, { method: "POST", body, headers });
    if (response.status !== status) {
      throw new Error(`Status ${response.status}: ${await response.text()}`);
    }
    await response.arrayBuffer();
  };
}

/** The most brackets that valid data can have: every value lies at the greatest rank. */
function nestedRows(rank: number): Strain {
  const row = `${"[".repeat(rank - 1)}0${"]".repeat(rank - 1)}`;
  const shape = [Math.floor((LARGEST_BODY - 200) / (row.length + 1)), ...Array(rank - 1).fill(1)];
  const data = `${row},`.repeat(shape[0] - 1) + row;
  return {
    title: `64 MiB of data nested ${rank} deep`,
    model: oneNode(
      "Shape",
      makeValueInfo("x", "float32", shape),
      makeValueInfo("y", "int64", [rank]),
    ),
    mostGrowth: 6 * LARGEST_BODY,
    apply: poster(
      [`{"inputs":[{"name":"x","datatype":"FP32","shape":[${shape}],"data":[${data}]}]}`],
      200,
    ),
  };
}

/** The data is not aligned, goes into the backend, and comes out again as large. */
function binaryRoundTrip(): Strain {
  const jsonBytes = 255;
  const bytes = new Uint8Array(LARGEST_BODY - jsonBytes - 1);
  const shape = [bytes.length / 4];
  const parameters = { binary_data_size: bytes.length };
  const json = JSON.stringify({
    inputs: [{ name: "x", datatype: "FP32", shape, parameters }],
    parameters: { binary_data_output: true },
  });
  const [x, y] = ["x", "y"].map((name) => makeValueInfo(name, "float32", shape));
  return {
    title: "64 MiB of binary data, in and out",
    model: oneNode("Neg", x, y),
    // The output is held twice too.
    mostGrowth: (6 + 2) * LARGEST_BODY,
    apply: poster([json.padEnd(jsonBytes), bytes], 200, {
      "inference-header-content-length": `${jsonBytes}`,
    }),
  };
}

const ZEROS = oneNode(
  "ConstantOfShape",
  makeValueInfo("x", "int64", [1]),
  makeValueInfo("y", "float32", ["count"]),
);

const STRAINS: readonly Strain[] = [
  {
    title: `${STALLED_READERS} clients that do not read their 16 MiB`,
    model: ZEROS,
    // Each place holds an answer, and the session the one that it computes.
    mostGrowth: 2 * (PLACES + 1) * ANSWER_BYTES,
    apply: stallReaders,
  },
  nestedRows(2),
  nestedRows(32),
  {
    title: '64 MiB of "["',
    model: ZEROS,
    mostGrowth: 6 * LARGEST_BODY,
    apply: poster(["[".repeat(LARGEST_BODY)], 400),
  },
  binaryRoundTrip(),
];

/** The largest result of `probe`, which is called again and again until `work` is done. */
async function highestDuring(work: Promise<void>, probe: () => Promise<number>): Promise<number> {
  let highest = 0;
  do highest = Math.max(highest, await probe());
  while (await Promise.race([work.then(() => false), Bun.sleep(10).then(() => true)]));
  return highest;
}

async function check(
  host: string,
  folder: string,
  { title, model, mostGrowth, apply }: Strain,
): Promise<string> {
  writeFileSync(join(folder, "model.onnx"), model);
  const server = await startSardonyx(folder, 1, ["--max-queue", `${PLACES}`], host);
  await timeHealthCheck(server);
  const resting = await server.residentBytes();
  const work = apply(server);
  const [slowest, peak] = await Promise.all([
    highestDuring(work, () => timeHealthCheck(server)),
    highestDuring(work, () => server.residentBytes()),
  ]);
  await server.stop();
  const hasPassed = slowest <= SLOWEST_HEALTH_CHECK && peak - resting <= mostGrowth;
  if (!hasPassed) process.exitCode = 1;
  const memory = `memory grew by ${Math.round((peak - resting) / MIB)} of ${mostGrowth / MIB} MiB`;
  return `${hasPassed ? "passed" : "FAILED"}  ${title}: the slowest health check took ${Math.round(slowest)} ms, ${memory}`;
}

const folder = mkdtempSync(join(tmpdir(), "sardonyx-limits-"));
try {
  for (const [name, host] of Object.entries({ Bun: process.execPath, Node: "node" })) {
    console.log(name);
    for (const strain of STRAINS) console.log(`  ${await check(host, folder, strain)}`);
  }
} finally {
  rmSync(folder, { recursive: true });
}
