// How fast this machine reads memory. Each thread searches its own buffer, which no cache holds,
// for a byte that is not there: the host does that with its widest vectors.

import { once } from "node:events";
import { isMainThread, parentPort, Worker } from "node:worker_threads";
import { millisecondsOf } from "./child/timing.ts";

const BYTES_A_THREAD = 2 ** 29;
const ROUNDS = 12;

/** In bytes a second, in the best round. */
export async function readBandwidth(threads: number): Promise<number> {
  const workers = Array.from({ length: threads }, () => new Worker(import.meta.filename));
  const search = (worker: Worker) => {
    worker.postMessage(0);
    return once(worker, "message");
  };
  let best = Infinity;
  for (let round = 0; round < ROUNDS; round++) {
    best = Math.min(best, await millisecondsOf(() => Promise.all(workers.map(search))));
  }
  await Promise.all(workers.map((worker) => worker.terminate()));
  return (1000 * threads * BYTES_A_THREAD) / best;
}

if (!isMainThread) {
  const buffer = Buffer.alloc(BYTES_A_THREAD, 1);
  parentPort?.on("message", (byte: number) => parentPort?.postMessage(buffer.indexOf(byte)));
}
