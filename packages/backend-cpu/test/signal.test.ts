import { expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { InferenceSession, registerBackend, Tensor } from "@sardonyx/core";

registerBackend(cpuBackend);

// The specification's tolerances cannot tell these signs apart.
test.each([4, 5])("STFT puts a negative sum of %d samples above the negative axis", async (length) => {
  const constants = new Map([["step", new Tensor("int64", [1], [])]]);
  const nodes = [{ operator: "STFT", inputs: ["x", "step"], outputs: ["y"] }];
  const graph = { inputs: [{ name: "x", type: "float32" }], outputs: [{ name: "y" }], constants, nodes };
  await using session = await InferenceSession.create(graph, { backends: ["cpu"] });
  const firstBin = async (sample) => {
    const { y } = await session.run({ x: new Tensor(new Float32Array(length).fill(sample), [1, length, 1]) });
    return [...y.data.subarray(0, 2)];
  };
  expect(await firstBin(-1)).toEqual([-length, 2 ** -126]);
  expect(await firstBin(1)).toEqual([length, 0]);
});
