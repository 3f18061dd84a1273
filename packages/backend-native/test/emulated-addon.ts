// The addon's interface over `runner.c` in another process. So only the kernels are emulated, and
// not JavaScript too.
import { execFileSync, spawn } from "node:child_process";
import {
  mkdtempSync,
  openSync,
  readSync,
  rmSync,
  truncateSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const MEMORY_BYTES = 2 ** 30;
// Without the sanitiser that this process may have preloaded.
const env = { PATH: process.env.PATH };

function startRunner([command, ...args], threads) {
  const folder = mkdtempSync(join(tmpdir(), "sardonyx-runner-"));
  const [memory, requests, replies] = ["memory", "requests", "replies"].map((name) =>
    join(folder, name),
  );
  writeFileSync(memory, "");
  truncateSync(memory, MEMORY_BYTES);
  execFileSync("mkfifo", [requests, replies], { env });
  spawn(command, [...args, memory, requests, replies, threads], { stdio: "inherit", env }).unref();
  const runner = {
    requests: openSync(requests, "w"),
    replies: openSync(replies, "r"),
    memory: Bun.mmap(memory),
  };
  rmSync(folder, { recursive: true });
  return runner;
}

function ask(runner, ...words) {
  writeSync(runner.requests, Uint32Array.from(words));
  if (readSync(runner.replies, new Uint8Array(1)) === 0) throw new Error("The runner died.");
}

export function emulatedAddon(command) {
  return {
    instructionSets: () => JSON.parse(execFileSync(command[0], command.slice(1), { env })),
    create: (_, threads) => startRunner(command, threads),
    grow: (runner, byteLength) => (byteLength <= MEMORY_BYTES ? runner.memory.buffer : undefined),
    run: (runner, ...list) => ask(runner, 0, ...list),
    runShared: (runner, ...list) => ask(runner, 1, ...list),
    runInBackground: async () => false,
    close() {},
  };
}
