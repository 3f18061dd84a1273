import { expect, test } from "bun:test";
import { InferenceSession, registerBackend, Tensor } from "@sardonyx/core";
import { graph } from "../../core/test/graphs.ts";
import { backendOver } from "../src/backend.ts";
import { ADDON_PATH, missingAddon } from "./builds.ts";

test.skipIf(missingAddon)("a short run leaves the event loop if its pages are fresh", async () => {
  const addon = require(ADDON_PATH);
  let inBackground = 0;
  const runInBackground = (...args) => {
    inBackground++;
    return addon.runInBackground(...args);
  };
  const watched = Object.create(addon, { runInBackground: { value: runInBackground } });
  registerBackend(backendOver(() => watched, { name: "watched-native" }));
  const model = graph({ inputs: ["x: float32[?]"], nodes: ["y = Neg(x)"] });
  await using session = await InferenceSession.create(model, { backends: ["watched-native"] });

  const counts = [];
  for (const size of [1000, 2 ** 22, 2 ** 22]) {
    const { y } = await session.run({ x: new Tensor("float32", new Float32Array(size).fill(1)) });
    expect(y.data.every((value) => value === -1)).toBe(true);
    counts.push(inBackground);
  }
  expect(counts).toEqual([0, 1, 1]);
});
