import { expect, test } from "bun:test";
import { InferenceSession, Tensor } from "sardonyx";

function graphOf(inputs, outputs, nodes) {
  const infoOf = (value) => (typeof value === "string" ? { name: value } : value);
  return { inputs: inputs.map(infoOf), outputs: outputs.map(infoOf), constants: new Map(), nodes };
}

function loopOf(inputs, outputs, body) {
  return { operator: "Loop", inputs, outputs, attributes: { body } };
}

const steps = { name: "steps", type: "int64", dims: [] };
const count = (value) => new Tensor("int64", [value], []);

test("a timer fires during an endless Loop, and its signal stops it", async () => {
  const body = graphOf(["i", "go", "x"], ["go", "x"], []);
  await using session = await InferenceSession.create(
    graphOf([steps], ["y"], [loopOf(["", "", "steps"], ["y"], body)]),
  );
  const controller = new AbortController();
  setTimeout(() => controller.abort());
  await expect(
    session.run({ steps: count(0) }, { signal: controller.signal }),
  ).rejects.toMatchObject({
    code: "ABORTED",
  });
});

test("a Loop gathers 200,000 scan outputs", async () => {
  const loop = loopOf(["steps"], ["all"], graphOf(["i", "go"], ["go", "i"], []));
  await using session = await InferenceSession.create(graphOf([steps], ["all"], [loop]));
  const { all } = await session.run({ steps: count(200_000) });
  expect(all.dims).toEqual([200_000]);
  expect(all.data.findIndex((value, index) => value !== BigInt(index))).toBe(-1);
}, 60_000);

test("deeply nested Loops load, and know the rank of a value that grows", async () => {
  let nodes = [
    { operator: "Concat", inputs: ["x40", "x40"], outputs: ["y40"], attributes: { axis: 0 } },
  ];
  for (let depth = 40; depth > 0; depth--) {
    const body = graphOf(
      [`i${depth}`, `go${depth}`, `x${depth}`],
      [`go${depth}`, `y${depth}`],
      nodes,
    );
    nodes = [loopOf(["steps", "", `x${depth - 1}`], [`y${depth - 1}`], body)];
  }
  const inputs = [steps, { name: "x0", type: "float32", dims: [1, 2] }];
  await using session = await InferenceSession.create(graphOf(inputs, ["y0"], nodes));
  expect(session.outputs[0].dims).toEqual(["?", 2]);
  const { y0 } = await session.run({ steps: count(1), x0: new Tensor("float32", [1, 2], [1, 2]) });
  expect(y0).toEqual(new Tensor("float32", [1, 2, 1, 2], [2, 2]));
});
