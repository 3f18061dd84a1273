// Outputs that a program feeds back stay in their backend. Only the speed may show that.
import { describe, expect, test } from "bun:test";
import { InferenceSession, Tensor } from "sardonyx/ort";
import { modelProto } from "./helpers/onnx.ts";

const row = (...values) => new Tensor("float32", values, [1, values.length]);

function decoder(name) {
  return modelProto({
    inputs: ["past", "fresh"].map((input) => [input, "float32", ["?", "?"]]),
    outputs: [[name, "float32", ["?", "?"]]],
    nodes: [["Concat", ["past", "fresh"], [name], { axis: 1 }]],
  });
}

// The first is kept for its name, and the second once it has been fed back.
describe.each(["present", "state"])("the output %s", (name) => {
  async function started() {
    const session = await InferenceSession.create(decoder(name), { executionProviders: ["wasm"] });
    const step = async (past, fresh) => (await session.run({ past, fresh }))[name];
    return { session, step, state: await step(await step(row(1, 2), row(3)), row(4)) };
  }

  test("is not copied out until it is read, and looks like any tensor", async () => {
    const { state } = await started();
    expect([state.location, state.type, state.dims, state.size]).toEqual([
      "cpu",
      "float32",
      [1, 4],
      4,
    ]);
    expect(state).toBeInstanceOf(Tensor);
    expect(Object.keys(state)).toEqual(Object.keys(row()));
    expect(Object.getOwnPropertyDescriptor(state, "cpuData").get).toBeFunction();
    expect(structuredClone(state)).toEqual(structuredClone(row(1, 2, 3, 4)));
    expect(await state.getData()).toBe(state.data);
  });

  test("can be read after release, and then be fed to another session", async () => {
    const [{ session, step, state }, other] = [await started(), await started()];
    const running = step(state, row(5));
    await session.release();
    expect([...state.data]).toEqual([1, 2, 3, 4]);
    expect([...(await other.step(await running, row(6))).data]).toEqual([1, 2, 3, 4, 5, 6]);
  });

  test("can be read at any moment of the run that outgrows it", async () => {
    for (let ticks = 0; ticks < 30; ticks += 3) {
      const { step, state } = await started();
      const running = step(state, row(...Array(100).fill(7)));
      for (let tick = 0; tick < ticks; tick++) await undefined;
      expect([...state.data]).toEqual([1, 2, 3, 4]);
      expect([...(await running).data.subarray(0, 5)]).toEqual([1, 2, 3, 4, 7]);
    }
  });

  test("is fed back with the changes made to its data", async () => {
    const { step, state } = await started();
    state.data[0] = 9;
    expect([...(await step(state, row(5))).data]).toEqual([9, 2, 3, 4, 5]);
  });

  test("shares its data with no other version, even after release", async () => {
    const { session, step, state } = await started();
    const same = await step(state, row());
    await session.release();
    state.data[0] = 9;
    expect([...same.data]).toEqual([1, 2, 3, 4]);
  });

  test("is fed back with the dims that it was given", async () => {
    const { step, state } = await started();
    state.dims = [2, 2];
    expect([...(await step(state, row(5, 6).reshape([2, 1]))).data]).toEqual([1, 2, 5, 3, 4, 6]);
  });

  test("can be read when it is frozen", async () => {
    const { step, state } = await started();
    Object.freeze(state).data[0] = 9;
    expect([...(await step(state, row(5))).data]).toEqual([9, 2, 3, 4, 5]);
  });

  test("ends with dispose, and later versions do not", async () => {
    const { step, state } = await started();
    const running = step(state, row(5));
    state.dispose();
    expect(state.location).toBe("none");
    expect(() => state.data).toThrow("The tensor is disposed.");
    await expect(step(state, row(5))).rejects.toThrow("disposed");
    expect([...(await running).data]).toEqual([1, 2, 3, 4, 5]);
  });
});
