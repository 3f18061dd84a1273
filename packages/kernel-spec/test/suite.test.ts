import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { Tensor } from "@sardonyx/core";
import * as operators from "@sardonyx/core/operators";
import { isBigInteger, isFloat } from "@sardonyx/core/plugin";
import { runSpec } from "@sardonyx/kernel-spec";
import { compareBackends, FAMILY_NAMES } from "@sardonyx/kernel-spec/random";
import * as composite from "../../core/src/operators/composite.ts";
import { CASES } from "../src/cases.ts";

setDefaultTimeout(60_000);

/** cpu, but every result passes through `spoil`. */
function spoiled(spoil) {
  const device = cpuBackend.start({ threads: 1 });
  const download = (buffer) => spoil(device.download(buffer));
  return { ...cpuBackend, name: "spoiled", start: () => ({ ...device, download }) };
}

const slightlyOff = spoiled(({ type, data, dims }) => {
  const step = isBigInteger(type) ? 1n : 1;
  const nudged = data.map((value) => (isFloat(type) ? value * 1.001 : value + step));
  return new Tensor(type, nudged, dims);
});
const refusing = { ...cpuBackend, name: "refusing", supports: () => "it runs nothing" };
const statusesOf = (results) => [...new Set(results.map(({ status }) => status))];

describe("runSpec", () => {
  test("has cases for every built-in operator, each with its own title", () => {
    const covered = new Set(CASES.map(({ operator }) => `${operator.domain} ${operator.name}`));
    const defined = [
      ...Object.values(operators),
      ...Object.values(composite),
      ...cpuBackend.operators,
    ].map(({ domain, name }) => `${domain} ${name}`);
    expect(defined.filter((name) => !covered.has(name))).toEqual([]);
    const titles = CASES.map(
      ({ operator, title }) => `${operator.domain} ${operator.name} ${title}`,
    );
    expect(new Set(titles).size).toBe(CASES.length);
  });

  test("fails a wrong value", async () => {
    const [result] = await runSpec(slightlyOff, { operators: ["Sqrt"] });
    expect(result).toMatchObject({
      status: "failed",
      message: expect.stringMatching(/element 0 .* not 1\.5/),
    });
  });

  test("fails a wrong shape", async () => {
    const backend = spoiled((tensor) => tensor.reshape([1, ...tensor.dims]));
    expect(statusesOf(await runSpec(backend, { operators: ["Sqrt"] }))).toEqual(["failed"]);
  });

  test("fails a result that is wrong only in the second run", async () => {
    let runs = 0;
    const backend = spoiled((tensor) => (runs++ === 1 ? tensor.reshape([2, 2]) : tensor));
    const [result] = await runSpec(backend, { operators: ["Sqrt"] });
    expect(result.message).toContain("second run");
  });

  test("tells declined from passed, and checks the answers of a fallback", async () => {
    const only = { operators: ["Tanh"] };
    expect(statusesOf(await runSpec(refusing, only))).toEqual(["declined"]);
    expect(statusesOf(await runSpec(refusing, { ...only, fallback: cpuBackend }))).toEqual([
      "declined",
    ]);
    expect(statusesOf(await runSpec(refusing, { ...only, fallback: slightlyOff }))).toEqual([
      "failed",
    ]);
  });
});

describe("compareBackends", () => {
  test.each([...FAMILY_NAMES])("finds a small error in family %s", async (family) => {
    const compared = compareBackends(slightlyOff, cpuBackend, family, { shrinks: false });
    await expect(compared).rejects.toThrow(/output v\d+: element/);
  });

  test("shrinks a failure to the smallest model", async () => {
    await expect(compareBackends(slightlyOff, cpuBackend, "softmax")).rejects.toThrow(
      "element 0 of float32[1] is",
    );
  });

  test("lists the models that a backend declines", async () => {
    const declined = await compareBackends(refusing, cpuBackend, "softmax", { models: 3 });
    expect(declined).toEqual(
      Array(3).fill({ types: ["float32"], message: expect.stringContaining("it runs nothing") }),
    );
  });
});
