// Keeps many more clients asking than the queue has places, and watches the answers, the health
// checks and the memory.

import { judge, type Verdict } from "../report/report.ts";
import { figure } from "../report/table.ts";
import { milliseconds } from "../sections/section.ts";
import { median } from "../statistics.ts";
import { applyLoad } from "./load.ts";
import { MODEL_NAME, SLOWEST_HEALTH_CHECK, startSardonyx, timeHealthCheck } from "./servers.ts";
import type { Trial } from "./throughput.ts";

const PLACES = 32;
/**
 * Under the 256 requests that Bun's `fetch` sends at a time, so that no health check waits in the
 * client.
 */
const CONNECTIONS = 128;
const MOST_GROWTH = 1.05;

/** Calls `probe` again and again, with a pause between calls. */
async function watch(
  seconds: number,
  pause: number,
  probe: () => Promise<number>,
): Promise<number[]> {
  const readings = [];
  for (
    const end = performance.now() + seconds * 1000;
    performance.now() < end;
    await Bun.sleep(pause)
  ) {
    readings.push(await probe());
  }
  return readings;
}

export async function checkOverload({
  folder,
  threads,
  samples,
  quick,
}: Trial): Promise<Verdict[]> {
  const seconds = quick ? 6 : 30;
  console.error("Overload...");
  const server = await startSardonyx(folder, threads, [
    "--batch",
    MODEL_NAME,
    "--max-queue",
    `${PLACES}`,
  ]);
  await applyLoad(server.url, samples, PLACES, Bun.sleep(2000));
  const watching = Promise.all([
    watch(seconds, 20, () => timeHealthCheck(server)),
    watch(seconds, 250, () => server.residentBytes()),
  ]);
  const { right, refused, faults } = await applyLoad(server.url, samples, CONNECTIONS, watching);
  const [healthChecks, memory] = await watching;
  await server.stop();

  // The heap finds its size in the first third.
  const third = Math.floor(memory.length / 3);
  const [before, after] = [median(memory.slice(third, 2 * third)), median(memory.slice(2 * third))];
  const megabytes = (bytes: number) => figure(bytes / 1e6, " MB");
  return [
    judge(
      `with ${CONNECTIONS} clients on a queue of ${PLACES} for ${seconds} s, each request gets a right answer or a 503`,
      faults.length,
      (count) => count === 0 && right > 0 && refused > 0,
      (count) =>
        `${right} right, ${refused} refused, ${count} other${count > 0 ? `, such as ${faults[0]}` : ""}`,
    ),
    judge(
      `health checks answer within ${SLOWEST_HEALTH_CHECK} ms meanwhile`,
      Math.max(...healthChecks),
      (slowest) => slowest <= SLOWEST_HEALTH_CHECK,
      (slowest) => `the slowest of ${healthChecks.length} took ${milliseconds(slowest)}`,
    ),
    judge(
      "memory stays flat meanwhile",
      after / before,
      (growth) => growth <= MOST_GROWTH,
      () =>
        `${megabytes(before)} resident in the middle third, and ${megabytes(after)} in the last`,
    ),
  ];
}
