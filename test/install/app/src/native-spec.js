// The packed addon comes from another compiler than the one that a clone tests.
import { cpuBackend } from "@sardonyx/backend-cpu";
import { nativeBackend } from "@sardonyx/backend-native";
import { runSpec } from "@sardonyx/kernel-spec";

const results = await runSpec(nativeBackend, { fallback: cpuBackend });
const passed = results.filter(({ status }) => status === "passed").length;
console.log(
  JSON.stringify({ passed, failed: results.filter(({ status }) => status === "failed") }),
);
