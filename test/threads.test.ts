import { beforeAll, describe, expect, test } from "bun:test";
import { BUN, CONDITIONS, DENO, inWorkspace, NODE, runScript } from "./helpers/hosts.ts";
import { THREAD_PROMISES } from "./helpers/thread-promises.ts";

const TIMEOUT = 120_000;
const SCENARIOS = JSON.stringify(THREAD_PROMISES.map(([, scenario]) => scenario));

// The same promises are tested in a page by browser.test.ts.
for (const [name, host] of Object.entries({ Bun: BUN, Deno: DENO, Node: NODE })) {
  const needsBuild = CONDITIONS.length > 0 && host !== BUN;

  describe.skipIf(needsBuild)(`threads on ${name}`, () => {
    let lines: string[];
    beforeAll(async () => {
      lines = (await runScript(host, inWorkspace("test/fixtures/play-threads.js"), SCENARIOS))
        .trim()
        .split("\n");
    }, TIMEOUT);

    for (const [index, [title, , expected]] of THREAD_PROMISES.entries()) {
      test(title, () => expect(JSON.parse(lines[0])[index]).toEqual(expected));
    }

    test("a script ends by itself without release()", () => expect(lines.slice(1)).toEqual([]));
  });
}
