import process from "node:process";
import { setTimeout } from "node:timers";
import { messageOf, printable, quote } from "@sardonyx/core/plugin";
import {
  type Batching,
  createServer,
  type ServedModel,
  type ServerOptions,
} from "@sardonyx/server";
import { type InferenceSession, SardonyxError, type SessionOptions } from "../../index.ts";
import { type Arguments, parseWholeNumber, UsageError } from "../arguments.ts";
import type { Command } from "../command.ts";
import { checkOneOrigin, describeSource } from "../downloads.ts";
import { listNames, table } from "../format.ts";
import { listen } from "../listen.ts";
import { open as openModel, readSessionOptions } from "../model.ts";
import { type FoundModel, findModels } from "../model-repository.ts";

const HIGHEST_PORT = 65_535;
/** Within the 30 seconds after which Kubernetes kills a pod. */
const DRAIN_MILLISECONDS = 20_000;
/** Timers take 32 bits. */
const LONGEST_WAIT = 2 ** 31 - 1;
const STOP_SIGNALS = ["SIGTERM", "SIGINT"] as const;

function log(message: string): void {
  process.stderr.write(`sardonyx: ${message.split("\n").map(printable).join("\n")}\n`);
}

/** Control flow and sequences are core's own work, and no backend that one could choose. */
function backendsOf(session: InferenceSession): string[] {
  const owners = new Set(session.explain().map(({ backend }) => backend));
  return [...owners].filter((name) => name !== "core");
}

function readAddress(args: Arguments): [host: string, port: number] {
  const [host, port] = [args.text("host") ?? "127.0.0.1", args.wholeNumber("port", 0) ?? 8000];
  // To a socket, no address means every address.
  if (host === "") throw new UsageError("--host takes an address, such as 0.0.0.0.");
  if (port > HIGHEST_PORT) {
    throw new UsageError(`--port takes numbers up to ${HIGHEST_PORT}, not ${port}.`);
  }
  return [host, port];
}

function readServerOptions(args: Arguments): ServerOptions {
  return {
    token: args.text("token") ?? process.env.SARDONYX_TOKEN,
    maxQueue: args.wholeNumber("max-queue"),
    maxBodyBytes: args.wholeNumber("max-body"),
    uploadTimeout: args.amount("upload-timeout"),
    runTimeout: args.amount("run-timeout"),
    sendTimeout: args.amount("send-timeout"),
    log,
  };
}

async function findNamedModels(args: Arguments): Promise<FoundModel[]> {
  const found = (await Promise.all(args.operands.map(findModels))).flat();
  const name = args.text("name");
  if (name === undefined) return found;
  const names = new Set(found.map((model) => model.name));
  if (names.size > 1) {
    throw new UsageError(`--name is for one model, but there are ${listNames(names)}.`);
  }
  return found.map((model) => ({ ...model, name }));
}

function readBatching(args: Arguments, found: readonly FoundModel[]): Map<string, Batching> {
  const names = new Set(found.map(({ name }) => name));
  const delay = args.amount("batch-delay");
  if (delay !== undefined && !args.has("batch")) {
    throw new UsageError("--batch-delay needs --batch.");
  }
  const entries = args.all("batch").map((text): [string, Batching] => {
    if (names.has(text)) return [text, { delay }];
    const [, name, rows] = /^(.*)=(.*)$/s.exec(text) ?? [];
    if (names.has(name)) return [name, { delay, maxSize: parseWholeNumber(rows, "batch", 1) }];
    throw new UsageError(
      `--batch takes the name of a model (${listNames(names)}), not ${quote(name ?? text)}.`,
    );
  });
  return new Map(entries);
}

/** Among many models, a failure must say whose it is. */
async function open(
  source: string,
  args: Arguments,
  options: SessionOptions,
): Promise<InferenceSession> {
  try {
    return (await openModel(source, args, options)).session;
  } catch (error) {
    if (!(error instanceof SardonyxError) || error.code === "LOAD_FAILED") throw error;
    throw new SardonyxError(error.code, `${quote(describeSource(source))}: ${error.message}`, {
      cause: error,
    });
  }
}

/**
 * The first signal lets the accepted requests finish, for up to `timeout` ms. A second ends the
 * process at once.
 */
function stopOnSignal(timeout: number, stop: () => Promise<void>): void {
  const giveUp = () => {
    log(`The clients that are still connected after ${timeout} ms are cut off.`);
    process.exit();
  };
  let isStopping = false;
  const onSignal = async () => {
    if (isStopping) process.exit(1);
    isStopping = true;
    setTimeout(giveUp, Math.min(timeout, LONGEST_WAIT)).unref();
    try {
      await stop();
    } catch (error) {
      log(messageOf(error));
      process.exitCode = 1;
    }
  };
  for (const signal of STOP_SIGNALS) process.on(signal, onSignal);
}

export const serve: Command = {
  name: "serve",
  summary: "Serve models over HTTP, by the Open Inference Protocol (KServe v2)",
  operands: "MODEL_OR_FOLDER...",
  details: [
    "",
    "A folder may hold NAME.onnx, NAME/model.onnx or, as for Triton, NAME/VERSION/model.onnx.",
    "On SIGTERM or SIGINT, the requests that were accepted finish first.",
  ],
  flags: {
    host: { value: "ADDRESS", help: "Default 127.0.0.1, which only this machine can reach" },
    port: { short: "p", value: "N", help: "Default 8000; 0 takes a free one" },
    name: { value: "NAME", help: "Serve the only model under this name" },
    token: {
      value: "TOKEN",
      help: "Ask for this bearer token. SARDONYX_TOKEN keeps it out of process lists",
    },
    batch: { value: "NAME[=ROWS]", help: "Join this model's requests, up to ROWS (8); repeatable" },
    "batch-delay": { value: "MS", help: "How long a request may wait for a batch to fill (0)" },
    "max-queue": { value: "N", help: "Answer 503 while a model holds this many requests (256)" },
    "max-body": { value: "BYTES", help: "Answer 413 to a larger body (64 MiB)" },
    "upload-timeout": {
      value: "MS",
      help: "Answer 408 to a body that takes longer to arrive (60000)",
    },
    "run-timeout": { value: "MS", help: "Cancel a longer run, and answer 504 (300000)" },
    "send-timeout": {
      value: "MS",
      help: "Drop an answer that its client stops reading for this long (30000)",
    },
    "drain-timeout": {
      value: "MS",
      help: "End this long after a signal, whatever clients are left (20000)",
    },
  },

  /** Reports once it listens. The listener then keeps the process alive. */
  async execute(args) {
    const [address, serverOptions, sessionOptions] = [
      readAddress(args),
      readServerOptions(args),
      readSessionOptions(args),
    ];
    const drainTimeout = args.amount("drain-timeout") ?? DRAIN_MILLISECONDS;
    checkOneOrigin(args.operands, args);
    const found = await findNamedModels(args);
    const batching = readBatching(args, found);

    const models: ServedModel[] = [];
    for (const { name, version, source } of found) {
      models.push({
        name,
        version,
        session: await open(source, args, sessionOptions),
        batching: batching.get(name),
      });
    }
    const server = createServer(models, serverOptions);
    const listener = await listen(server, ...address);
    stopOnSignal(drainTimeout, async () => {
      await server.close();
      await listener.close();
      for (const { session } of models) await session.release();
    });

    const served = found.map(({ name, version = "1", source }, index) => ({
      name,
      version,
      source: describeSource(source),
      backends: backendsOf(models[index].session),
    }));
    const rows = served.map(({ name, version, source, backends }) => [
      name,
      `version ${version}`,
      source,
      backends.length > 0 ? `on ${backends.join(", ")}` : "",
    ]);
    return {
      json: { url: listener.url, models: served },
      lines: [`Serving on ${listener.url}`, ...table(rows)],
    };
  },
};
