import { expect, test } from "bun:test";
import { InferenceSession, Tensor } from "sardonyx";

const PI = Math.fround(Math.PI);
const node = (operator, inputs, output, attributes) => ({
  operator,
  inputs,
  outputs: [output],
  attributes,
});
const constants = new Map([
  ["one", new Tensor("int64", [1], [])],
  ["first", new Tensor("int64", [0], [])],
  ["zero", new Tensor("float32", [0], [])],
  ["pi", new Tensor("float32", [Math.PI], [])],
]);

/** atan2 as PyTorch exports it. */
const PHASE = [
  node("Gather", ["spectrum", "first"], "real", { axis: -1 }),
  node("Gather", ["spectrum", "one"], "imaginary", { axis: -1 }),
  node("Div", ["imaginary", "real"], "slope"),
  node("Atan", ["slope"], "angle"),
  node("Greater", ["imaginary", "zero"], "above"),
  node("Add", ["angle", "pi"], "second"),
  node("Sub", ["angle", "pi"], "third"),
  node("Where", ["above", "second", "third"], "left"),
  node("Less", ["real", "zero"], "isLeft"),
  node("Where", ["isLeft", "left", "angle"], "phase"),
];

async function run(source, x) {
  const outputs = [{ name: "spectrum" }, { name: "phase" }];
  const graph = {
    inputs: [{ name: "x", type: "float32" }],
    outputs,
    constants,
    nodes: [source, ...PHASE],
  };
  await using session = await InferenceSession.create(graph);
  return await session.run({ x });
}

test.each([4, 5, 20])(
  "a negative sum of %d samples is real, and its phase is +pi",
  async (length) => {
    const frame = new Tensor(new Float32Array(length).fill(-1), [1, length, 1]);
    const { spectrum, phase } = await run(node("STFT", ["x", "one"], "spectrum"), frame);
    expect([...spectrum.data.subarray(0, 2)]).toEqual([-length, 0]);
    expect(phase.data[0]).toBe(PI);
  },
);

test("any other atan2 is computed as it is written", async () => {
  const { phase } = await run(
    node("Identity", ["x"], "spectrum"),
    new Tensor("float32", [-1, 0], [1, 2]),
  );
  expect(phase.data[0]).toBe(-PI);
});
