// Files for the tests to give to the page.
import { afterAll } from "bun:test";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inWorkspace } from "../../../test/helpers/hosts.ts";

export const DIGITS = inWorkspace("packages/sardonyx/assets/digits.onnx");
export const SEVEN = inWorkspace("packages/sardonyx/assets/seven.png");
export const NUMERALS = [
  "zero",
  "one",
  "two",
  "three",
  "four",
  "five",
  "six",
  "seven",
  "eight",
  "nine",
];

/** The result writes a file that lasts for the tests of one file, and gives its path. */
export function useFiles() {
  const folder = mkdtempSync(join(tmpdir(), "sardonyx-demo-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  return (name, contents) => {
    writeFileSync(join(folder, name), contents);
    return join(folder, name);
  };
}
