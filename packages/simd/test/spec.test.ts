import { describe, expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { runSpec } from "@sardonyx/kernel-spec";
import { faultyCases } from "../../../test/helpers/must-run.ts";
import { BUILDS } from "./hosts.ts";

for (const { backend, missing } of BUILDS) {
  const results = missing ? [] : await runSpec(backend, { fallback: cpuBackend });
  const faulty = faultyCases("simd", results);

  describe(`the kernel specification on ${backend.name}`, () => {
    if (missing) test.skip(missing, () => {});
    for (const result of results) {
      test(`${result.operator} ${result.title}`, () => {
        expect(faulty.filter((other) => other === result)).toEqual([]);
      });
    }
  });
}
