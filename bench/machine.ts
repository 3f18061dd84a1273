import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { arch, availableParallelism, cpus, totalmem, type } from "node:os";
import { join } from "node:path";
import { HOSTS, type Options, ROOT, UsageError } from "./options.ts";
import { RUNTIMES } from "./runtimes.ts";

function packageVersion(name: string): string {
  return JSON.parse(readFileSync(join(ROOT, "node_modules", name, "package.json"), "utf8")).version;
}

/** The hardware and the versions that the figures belong to. */
export function describeMachine({ host }: Options) {
  const { status, stdout } = spawnSync(HOSTS[host][0], ["--version"], { encoding: "utf8" });
  if (status !== 0) throw new UsageError(`The host ${host} does not run. Is it installed?`);
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  return {
    host: `${host[0].toUpperCase()}${host.slice(1)} ${/\d+\.\d+\.\d+/.exec(stdout)?.[0]}`,
    hardware: `${cpus()[0].model.trim()}, ${availableParallelism()} cores, ${memory}, ${type()} ${arch()}`,
    versions: RUNTIMES.map((name) => `${name} ${packageVersion(name)}`).join(", "),
  };
}
