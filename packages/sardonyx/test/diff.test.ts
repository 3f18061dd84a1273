import { expect, test } from "bun:test";
import { DIGITS, SEVEN, workspace } from "./helpers/cli.ts";

const TIMEOUT = 60_000;
const { sardonyx, json } = workspace();

test(
  "wasm agrees with cpu on every node",
  async () => {
    const report = await json("diff", DIGITS, SEVEN, "--backends", "wasm");
    expect(report).toMatchObject({
      reference: ["cpu"],
      placement: { wasm: expect.any(Number) },
      difference: null,
    });
  },
  TIMEOUT,
);

test(
  "with no tolerance, rounding is a difference: it is named, and the exit code is 1",
  async () => {
    const { code, stdout } = await sardonyx(
      "diff",
      DIGITS,
      "--backends=wasm",
      "--rtol=0",
      "--atol=0",
      "--scale=0",
    );
    expect(stdout).toMatch(
      /first difference is in Conv at node ".+"\.\n.*element \[.*wrong\)\.\n.*largest difference/,
    );
    expect(code).toBe(1);
  },
  TIMEOUT,
);
