// Runs the kernel specification on cpu and wasm, on any host.
// Usage: deno run packages/kernel-spec/scripts/run-spec.ts
import { cpuBackend } from "@sardonyx/backend-cpu";
import { wasmBackend } from "@sardonyx/backend-wasm";
import { runSpec } from "@sardonyx/kernel-spec";

let faults = 0;
for (const backend of [cpuBackend, wasmBackend]) {
  const results = await runSpec(backend, { fallback: cpuBackend });
  const counts = { passed: 0, declined: 0, failed: 0 };
  for (const { operator, title, status, message } of results) {
    counts[status]++;
    if (status === "passed" || (status === "declined" && backend !== cpuBackend)) continue;
    faults++;
    console.error(`${backend.name}: ${operator} ${title}: ${message}`);
  }
  console.log(
    `${backend.name}: ${counts.passed} passed, ${counts.declined} declined, ${counts.failed} failed`,
  );
}
if (faults > 0) throw new Error(`${faults} cases of the kernel specification did not pass.`);
