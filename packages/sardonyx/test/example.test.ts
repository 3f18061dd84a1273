import { expect, test } from "bun:test";
import { BUN, DENO, FROM_SOURCE, inPackage, spawn } from "./helpers/cli.ts";

const EXAMPLE = inPackage("../../examples/rank-sentences.ts");
const HUB = process.env.HF_ENDPOINT ?? "https://huggingface.co";
const DOWNLOAD_TIMEOUT = 600_000;

const isOnline = await fetch(`${HUB}/Xenova/all-MiniLM-L6-v2/resolve/main/tokenizer_config.json`, {
  signal: AbortSignal.timeout(10_000),
}).then(
  ({ ok }) => ok,
  () => false,
);
if (!isOnline) {
  console.warn("The sentence ranking example is skipped: the Hugging Face Hub cannot be reached.");
}

for (const [name, host] of Object.entries({ Bun: BUN, Deno: DENO })) {
  test.skipIf(!isOnline || (FROM_SOURCE && name === "Deno"))(
    `the example ranks sentences on ${name}`,
    async () => {
      const { code, stdout } = await spawn([...host, EXAMPLE]);
      expect(code).toBe(0);
      const [, best, ...others] = stdout.trim().split("\n");
      expect(best).toContain("Knead the dough");
      // From native onnxruntime.
      expect(Number.parseFloat(best)).toBe(0.581);
      expect(others).toHaveLength(3);
    },
    DOWNLOAD_TIMEOUT,
  );
}
