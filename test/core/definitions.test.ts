import { expect, test } from "bun:test";
import { InferenceSession } from "sardonyx";
import { ON_DEMAND } from "../../packages/core/src/execution/advice.ts";
import * as onDemand from "../../packages/core/src/operators/on-demand.ts";
import { BUN, runScript } from "../helpers/hosts.ts";
import { failureOf } from "../helpers/sessions.ts";

test("core can name every operator that it leaves to backends to bring", () => {
  const named = Object.entries(ON_DEMAND).flatMap(([domain, names]) =>
    names.split(/\s+/).map((name) => `${domain} ${name}`),
  );
  expect(named.sort()).toEqual(
    Object.values(onDemand)
      .map(({ domain, name }) => `${domain} ${name}`)
      .sort(),
  );
});

/** What a process that never registers cpu makes of one node. */
function onWasmAlone(node) {
  const script = `
    import { wasmBackend } from "@sardonyx/backend-wasm";
    import { InferenceSession, registerBackend, Tensor } from "@sardonyx/core";
    registerBackend(wasmBackend);
    const nodes = [{ ...${JSON.stringify(node)}, outputs: ["y"] }];
    const inputs = [{ name: "x", type: "float32", dims: ["rows", 2] }];
    const model = { inputs, outputs: [{ name: "y" }], constants: new Map(), nodes };
    const x = new Tensor("float32", [1, 2], [1, 2]);
    const run = async () => (await (await InferenceSession.create(model)).run({ x })).y.data.join();
    console.log(await run().catch(({ message }) => message));`;
  return runScript(BUN, "--eval", script);
}

test("an operator that expands needs no cpu backend", async () => {
  const node = {
    operator: "FusedMatMul",
    domain: "com.microsoft",
    inputs: ["x", "x"],
    attributes: { transB: 1 },
  };
  expect((await onWasmAlone(node)).trim()).toBe("5");
});

test("the refusal of an operator that only cpu brings names that package", async () => {
  const message = await onWasmAlone({ operator: "Det", inputs: ["x"] });
  expect(message).toContain("@sardonyx/backend-cpu");
  expect(message).not.toContain("registerOperator");
});

test.each([
  ["com.microsoft.nchwc", "ReorderInput", "ORT_ENABLE_EXTENDED"],
  ["com.microsoft", "BeamSearch", "optimum-cli export onnx"],
])("the refusal of %s.%s says how to export the model again", async (domain, operator, advice) => {
  const nodes = [{ operator, domain, inputs: ["x"], outputs: ["y"] }];
  const model = {
    inputs: [{ name: "x", type: "float32" }],
    outputs: [{ name: "y" }],
    constants: new Map(),
    nodes,
  };
  expect(await failureOf(InferenceSession.create(model))).toContain(advice);
});
