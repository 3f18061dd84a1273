import { createRequire } from "node:module";
import process from "node:process";
import { main } from "./cli/main.ts";

const { version } = createRequire(import.meta.url)("../package.json");

// A reader that has seen enough, such as `head`, closes the pipe.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

main(process.argv.slice(2), version).then((exitCode) => {
  process.exitCode = exitCode;
});
