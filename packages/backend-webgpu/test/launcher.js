// Gives a bundled page a host other than a browser. It plays a scenario for each line that it
// reads, and prints the outcome.
import { stdin } from "node:process";
import { createInterface } from "node:readline";

const [page, needsDawn] = process.argv.slice(2);
if (needsDawn) {
  const { create, globals } = await import("webgpu");
  Object.assign(globalThis, globals, { dawn: create([]) });
}
await import(page);

for await (const line of createInterface({ input: stdin })) {
  const outcome = await play(...JSON.parse(line)).then(
    (result) => ({ result }),
    (error) => ({ error: error.stack }),
  );
  console.log(JSON.stringify(outcome));
}
process.exit(0);
