import { describe, expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { runSpec } from "@sardonyx/kernel-spec";

const results = await runSpec(cpuBackend);

describe("the kernel specification on cpu", () => {
  for (const { operator, title, status, message } of results) {
    test(`${operator} ${title}`, () => expect(status, message).toBe("passed"));
  }
});
