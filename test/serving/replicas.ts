// Puts two replicas behind nginx, as deploy/nginx.conf has them, and stops one under load. No
// request may be lost.
// Usage: bun test/serving/replicas.ts CASE_FOLDER

import assert from "node:assert/strict";
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { applyLoad } from "../../bench/serving/load.ts";
import { makeSamples } from "../../bench/serving/samples.ts";
import { startSardonyx } from "../../bench/serving/servers.ts";
import { until } from "../../packages/server/test/support.ts";
import { inWorkspace } from "../helpers/hosts.ts";

const CONNECTIONS = 16;
const ANSWERS_PER_PHASE = 30;

function freeAddress() {
  using placeholder = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  return `127.0.0.1:${placeholder.port}`;
}

async function startNginx(replicas) {
  const addresses = [freeAddress(), ...replicas.map(({ url }) => new URL(url).host)];
  const site = readFileSync(inWorkspace("deploy/nginx.conf"), "utf8").replace(
    /127\.0\.0\.1:800(\d)/g,
    (_, index) => addresses[index],
  );
  const folder = mkdtempSync(join(tmpdir(), "sardonyx-nginx-"));
  // Started by root, its workers run as another user.
  chmodSync(folder, 0o755);
  const paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${kind};`,
  );
  const config = `daemon off; pid nginx.pid; events {} http { access_log off; ${paths.join(" ")}\n${site} }`;
  writeFileSync(join(folder, "nginx.conf"), config);
  const nginx = Bun.spawn(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "error.log"], {
    stderr: "inherit",
  });
  process.on("exit", () => {
    nginx.kill();
    rmSync(folder, { recursive: true });
  });
  const url = `http://${addresses[0]}`;
  await until(async () => (await fetch(`${url}/v2/health/ready`).catch(() => undefined))?.ok);
  return url;
}

async function answersOf({ url }) {
  const metrics = await (await fetch(`${url}/metrics`)).text();
  await Bun.sleep(20);
  return Number(/status="200"} (\d+)/.exec(metrics)[1]);
}

async function stopOne([leaving, staying]) {
  await until(
    async () => Math.min(await answersOf(leaving), await answersOf(staying)) >= ANSWERS_PER_PHASE,
  );
  assert.equal(await leaving.stop(), 0);
  const before = await answersOf(staying);
  await until(async () => (await answersOf(staying)) >= before + ANSWERS_PER_PHASE);
}

process.on("SIGTERM", () => process.exit(1));
const [folder] = process.argv.slice(2);
const samples = await makeSamples(folder);
const replicas = await Promise.all([startSardonyx(folder, 1), startSardonyx(folder, 1)]);
const { right, refused, faults } = await applyLoad(
  await startNginx(replicas),
  samples,
  CONNECTIONS,
  stopOne(replicas),
);
assert.deepEqual({ refused, faults }, { refused: 0, faults: [] });
assert.equal(await replicas[1].stop(), 0);
console.log(`All ${right} requests got the right answer.`);
process.exit(0);
