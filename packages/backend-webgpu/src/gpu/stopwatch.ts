import { COPY_SRC, QUERY_RESOLVE } from "./flags.ts";
import type { Memory } from "./memory.ts";
import type { Readback } from "./readback.ts";

/** A query set holds 4,096 timestamps at most. */
const MOST_PASSES = 1024;
const TIMESTAMP_BYTES = 8;

/** Submits one pass. */
export type TimedPass = (timestampWrites?: GPUComputePassTimestampWrites) => void;

async function timeByQueries(
  memory: Memory,
  readback: Readback,
  passes: readonly TimedPass[],
): Promise<number[]> {
  const count = 2 * passes.length;
  const querySet = memory.watch((device) => device.createQuerySet({ type: "timestamp", count }));
  const stamps = memory.create(count * TIMESTAMP_BYTES, QUERY_RESOLVE | COPY_SRC);
  try {
    for (const [index, submit] of passes.entries()) {
      submit({
        querySet,
        beginningOfPassWriteIndex: 2 * index,
        endOfPassWriteIndex: 2 * index + 1,
      });
    }
    memory.watch((device) => {
      const encoder = device.createCommandEncoder();
      encoder.resolveQuerySet(querySet, 0, count, stamps.buffer, 0);
      device.queue.submit([encoder.finish()]);
    });
    const [{ buffer }] = await readback.read([
      { buffer: stamps.buffer, bytes: count * TIMESTAMP_BYTES },
    ]);
    const nanoseconds = new BigInt64Array(buffer);
    // A GPU may reset its clock.
    return passes.map((_, index) =>
      Math.max(Number(nanoseconds[2 * index + 1] - nanoseconds[2 * index]) / 1e6, 0),
    );
  } finally {
    querySet.destroy();
    memory.destroy(stamps);
  }
}

/**
 * Runs passes in order, and resolves to the milliseconds of each. Without timestamps, those include
 * a wait.
 */
export async function timePasses(
  memory: Memory,
  readback: Readback,
  passes: readonly TimedPass[],
): Promise<number[]> {
  const { features, queue } = memory.context.device;
  const times: number[] = [];
  while (times.length < passes.length) {
    if (features.has("timestamp-query")) {
      times.push(
        ...(await timeByQueries(
          memory,
          readback,
          passes.slice(times.length, times.length + MOST_PASSES),
        )),
      );
      continue;
    }
    const start = performance.now();
    passes[times.length]();
    await queue.onSubmittedWorkDone();
    times.push(performance.now() - start);
  }
  return times;
}
