import { judge, type Report } from "../report/report.ts";
import { figure, times } from "../report/table.ts";
import { milliseconds } from "../sections/section.ts";
import { median, medianRatio, percentile } from "../statistics.ts";
import { applyLoad, type Tally } from "./load.ts";
import type { Sample } from "./samples.ts";
import { MODEL_NAME, type Server, startPeer, startSardonyx } from "./servers.ts";

export interface Trial {
  readonly folder: string;
  readonly samples: readonly Sample[];
  readonly threads: number;
  readonly quick: boolean;
}

const CONNECTIONS = [1, 16, 256];
const TARGET_CONNECTIONS = 16;
const NAMES = ["Sardonyx", "Sardonyx, `--batch`", "onnxruntime-node"];
const PEER = 2;

async function loadFor(
  seconds: number,
  { url }: Server,
  { samples }: Trial,
  connections: number,
): Promise<Tally> {
  const tally = await applyLoad(url, samples, connections, Bun.sleep(seconds * 1000));
  const failures = tally.faults.length + tally.refused;
  if (failures > 0) {
    throw new Error(`${failures} requests to ${url} failed: ${tally.faults[0] ?? "status 503"}`);
  }
  return tally;
}

/** The servers take turns, so that each round's ratio is of figures that met the same noise. */
async function measure(servers: readonly Server[], trial: Trial, connections: number) {
  const [rounds, seconds] = trial.quick ? [1, 1] : [5, 2];
  console.error(`Connections: ${connections}...`);
  const tallies = servers.map((): Tally[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, server] of servers.entries()) {
      tallies[index].push(await loadFor(seconds, server, trial, connections));
    }
  }
  const rates = tallies.map((own) => own.map(({ right, seconds }) => right / seconds));
  return tallies.map((own, index) => {
    const latencies = own.flatMap((tally) => tally.milliseconds);
    const [p50, p99] = [median(latencies), percentile(latencies, 99)];
    const ratio = medianRatio(rates[index], rates[PEER]);
    return { connections, server: NAMES[index], rate: median(rates[index]), p50, p99, ratio };
  });
}

export async function measureThroughput(trial: Trial): Promise<Report> {
  const { folder, threads, quick } = trial;
  const servers = [
    await startSardonyx(folder, threads),
    await startSardonyx(folder, threads, ["--batch", MODEL_NAME]),
    await startPeer(folder, threads),
  ];
  for (const server of servers) await loadFor(quick ? 1 : 3, server, trial, TARGET_CONNECTIONS);
  const measurements = [];
  for (const connections of CONNECTIONS) {
    measurements.push(...(await measure(servers, trial, connections)));
  }
  await Promise.all(servers.map((server) => server.stop()));

  const rows = measurements.map(({ connections, server, rate, p50, p99, ratio }) => {
    return [
      `${connections}`,
      server,
      figure(rate),
      milliseconds(p50),
      milliseconds(p99),
      times(ratio),
    ];
  });
  const [plain, batched] = measurements.filter(
    ({ connections }) => connections === TARGET_CONNECTIONS,
  );
  const target = `ahead of onnxruntime-node at ${TARGET_CONNECTIONS} connections`;
  const describe = () => `${times(plain.ratio)}, and ${times(batched.ratio)} with batching`;
  return {
    table: [["Connections", "Server", "Requests/s", "p50", "p99", "vs onnxruntime-node"], ...rows],
    verdicts: [judge(target, Math.max(plain.ratio, batched.ratio), (ratio) => ratio > 1, describe)],
    measurements,
  };
}
