// Writes the demo's static files to dist/.
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { bundleSite } from "./site.ts";

const DIST = join(import.meta.dirname, "../dist");

const site = await bundleSite();
await rm(DIST, { recursive: true, force: true });
for (const [name, file] of site) await Bun.write(join(DIST, name), file);
console.log(`Wrote ${site.size} files to ${DIST}`);
