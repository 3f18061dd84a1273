// Records the cases of the kernel specification that each backend declines, so that whatever a
// change gives up shows in review. The tests require all the others. With --check, it fails if the
// record is stale.
import { readFileSync, writeFileSync } from "node:fs";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { wasmBackend } from "@sardonyx/backend-wasm";
import { webglBackend } from "@sardonyx/backend-webgl";
import { webgpuBackend } from "@sardonyx/backend-webgpu";
import { InferenceSession, registerBackend } from "@sardonyx/core";
import { CASES } from "../packages/kernel-spec/src/cases.ts";
import { isUnsupported } from "../packages/kernel-spec/src/compare.ts";
import { modelOf } from "../packages/kernel-spec/src/run-spec.ts";
import type { SpecCase } from "../packages/kernel-spec/src/spec.ts";

const RECORD = new URL("../packages/kernel-spec/declined.txt", import.meta.url);
const BACKENDS = { simd: wasmBackend, webgpu: webgpuBackend, webgl: webglBackend };

async function declines(backend: string, testCase: SpecCase): Promise<boolean> {
  for (const mode of ["fed", "constant"] as const) {
    try {
      const session = await InferenceSession.create(modelOf(testCase, mode).graph, {
        backends: [backend],
      });
      await session.release();
    } catch (error) {
      if (isUnsupported(error)) return true;
    }
  }
  return false;
}

registerBackend(cpuBackend);
// Only their `supports` is asked, so they can have the device that costs nothing to start.
for (const [name, backend] of Object.entries(BACKENDS)) {
  registerBackend({ ...backend, name, start: cpuBackend.start });
}

const rows: string[] = [];
for (const testCase of CASES) {
  const { domain, name } = testCase.operator;
  const decliners: string[] = [];
  for (const backend of Object.keys(BACKENDS)) {
    if (await declines(backend, testCase)) decliners.push(backend);
  }
  if (decliners.length > 0) {
    rows.push(`${decliners.join(" ")} | ${domain ? `${domain}.` : ""}${name} ${testCase.title}\n`);
  }
}

const record = `# The cases that a backend declines. "bun run declined" writes this file.\n${rows.join("")}`;
if (!process.argv.includes("--check")) {
  writeFileSync(RECORD, record);
} else if (readFileSync(RECORD, "utf8") !== record) {
  console.error(
    'packages/kernel-spec/declined.txt is stale. If the change is meant, run "bun run declined".',
  );
  process.exitCode = 1;
}
