import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { runSpec } from "@sardonyx/kernel-spec";
import { compareBackends } from "@sardonyx/kernel-spec/random";

setDefaultTimeout(60_000);

// These share a definition with the reductions that expand, and are what expansions are made of.
const isComposite = ({ operator }) =>
  operator.expand && !["ReduceSum", "ReduceMean"].includes(operator.name);

/** cpu without its kernels for composite operators, so that core expands them. */
const expanding = {
  ...cpuBackend,
  name: "expanding",
  supports: (node) => (isComposite(node) ? "it is composite" : cpuBackend.supports(node)),
};

describe("core's expansions", () => {
  test("pass the kernel specification", async () => {
    const results = await runSpec(expanding, { fallback: cpuBackend });
    expect(results.filter(({ status }) => status === "failed")).toEqual([]);
  });

  test.each(["unaryMaths", "unaryChain", "layerNorm"])(
    "agree with the kernels on random %s",
    async (family) => {
      expect(await compareBackends(expanding, cpuBackend, family)).toEqual([]);
    },
  );
});
