#!/usr/bin/env node
// The command line of a clone, and of an install by the git URL, which has only what
// scripts/prepare.js gathered.
import { existsSync } from "node:fs";

const builds = ["../packages/sardonyx/dist/cli.js", "../dist/cli.js"].map(
  (path) => new URL(path, import.meta.url),
);
const built = builds.find((url) => existsSync(url));

if (built) {
  await import(built.href);
} else {
  console.error(
    'sardonyx is not built. In a clone, run "npm run setup"; after "bun add", "bun pm trust sardonyx".',
  );
  process.exitCode = 1;
}
