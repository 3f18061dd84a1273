import { existsSync } from "node:fs";
import { join } from "node:path";
import { versionOf } from "../scripts/compile.ts";
import { LOCAL_ADDON, LOCAL_COMPILER } from "../scripts/platforms.ts";
import { backendOver } from "../src/backend.ts";
import { emulatedAddon } from "./emulated-addon.ts";

export const ADDON_PATH = LOCAL_ADDON;

/**
 * On Linux with a compiler, an addon that is not there is a fault, and its tests run so that they
 * fail.
 */
export const missingAddon =
  !existsSync(ADDON_PATH) &&
  (process.platform !== "linux" || !versionOf(LOCAL_COMPILER)) &&
  "the native addon is not built";

function build(name, addon, instructionSet) {
  return { backend: backendOver(() => addon, { name, instructionSet }) };
}

function everyInstructionSet(prefix, path) {
  const addon = require(path);
  return addon.instructionSets().map(({ name }) => build(`${prefix}-${name}`, addon, name));
}

/** The builds that `scripts/build-checks.ts` has put in a folder. */
function checkBuilds(folder) {
  return [
    ...everyInstructionSet("sanitised", join(folder, "sanitised.node")),
    ...["avx512", "avx512bw"].map((set) =>
      build(`emulated-${set}`, require(join(folder, "emulated.node")), set),
    ),
    build("qemu-neon", emulatedAddon(["qemu-aarch64", join(folder, "neon-runner")]), "neon"),
  ];
}

export function nativeBuilds() {
  if (process.env.SARDONYX_CHECK_BUILDS) return checkBuilds(process.env.SARDONYX_CHECK_BUILDS);
  return missingAddon
    ? [{ backend: { name: "native" }, missing: missingAddon }]
    : everyInstructionSet("native", ADDON_PATH);
}
