import { expect, test } from "bun:test";
import { CHAINS, chainOf } from "./helpers/chains.ts";
import { floats, runOnce } from "./helpers/files.ts";

test("a chain of 50,000 nodes loads and runs, and overflows no stack", async () => {
  const three = floats([3], [1, 1]);
  const outputs = await runOnce(
    chainOf(CHAINS.plain, 50_000),
    { v0: three },
    { backends: ["wasm"] },
  );
  expect(outputs).toEqual({ y: three });
}, 120_000);
