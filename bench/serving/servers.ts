// Starts each server in a process of its own.

import { join } from "node:path";
import { CHILD_ENVIRONMENT } from "../models.ts";
import { ROOT } from "../options.ts";

export const MODEL_NAME = "model";
/** In milliseconds. */
export const SLOWEST_HEALTH_CHECK = 100;

export interface Server {
  readonly url: string;
  residentBytes(): Promise<number>;
  /** Sends SIGTERM, and resolves to the exit code. */
  stop(): Promise<number>;
}

export async function timeHealthCheck({ url }: Server): Promise<number> {
  const start = performance.now();
  const response = await fetch(`${url}/v2/health/ready`);
  await response.arrayBuffer();
  return response.ok ? performance.now() - start : Infinity;
}

async function start(
  script: string,
  args: readonly string[],
  host = process.execPath,
): Promise<Server> {
  const env = { ...CHILD_ENVIRONMENT, SARDONYX_TOKEN: undefined };
  const child = Bun.spawn([host, script, ...args], { env, stderr: "inherit" });
  process.on("exit", () => child.kill("SIGKILL"));
  const { value } = await child.stdout.getReader().read();
  if (!value) throw new Error(`${script} did not start.`);
  return {
    url: JSON.parse(new TextDecoder().decode(value)).url,
    async residentBytes() {
      const { stdout } = Bun.spawn(["ps", "-o", "rss=", "-p", `${child.pid}`]);
      return 1024 * Number(await new Response(stdout).text());
    },
    stop() {
      child.kill("SIGTERM");
      return child.exited;
    },
  };
}

export function startSardonyx(
  folder: string,
  threads: number,
  flags: readonly string[] = [],
  host?: string,
): Promise<Server> {
  const fixed = ["--name", MODEL_NAME, "--port", "0", "--threads", `${threads}`, "--json"];
  const args = ["serve", join(folder, "model.onnx"), ...fixed, ...flags];
  return start(join(ROOT, "packages/sardonyx/bin/sardonyx.js"), args, host);
}

export function startPeer(folder: string, threads: number): Promise<Server> {
  return start(join(import.meta.dirname, "peer.ts"), [folder, `${threads}`]);
}
