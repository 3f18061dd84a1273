// Builds the addon for this machine, into build/, with the compiler in CC. Without the addon,
// sessions use wasm. So it reports what went wrong and lets the build of a clone go on, and the
// next build tries again.
import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { buildAddon, LOCAL_ADDON, LOCAL_COMPILER, THIS_PLATFORM } from "./platforms.ts";

try {
  await buildAddon(THIS_PLATFORM, LOCAL_COMPILER, LOCAL_ADDON);
} catch (error) {
  rmSync(dirname(LOCAL_ADDON), { recursive: true, force: true });
  console.warn(
    `The native addon was not built, so sessions will use wasm. ${(error as Error).message}`,
  );
}
