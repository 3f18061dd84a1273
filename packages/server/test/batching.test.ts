import { expect, test } from "bun:test";
import { echo, floats, input, NEGATE, outcomeOf, serve } from "./support.ts";

/** Sends each input as a request, all at once. */
function burst({ infer }, inputs) {
  return Promise.all(inputs.map((one) => outcomeOf(infer([one].flat()))));
}

/**
 * A server whose batches fill up or wait briefly, and which has passed its trials on the pair of
 * inputs.
 */
async function proven(parts, pair, maxSize = 4) {
  const served = await serve(parts, { batching: { maxSize, delay: 100 } });
  const full = Array.from({ length: maxSize }, (_, index) => pair[index % 2]);
  for (let trial = 0; trial < 3; trial++) await burst(served, full);
  // A trial goes on after its answers, so this request waits it out.
  await served.infer([]);
  served.runs.length = 0;
  return served;
}

test("without the option, requests run one by one", async () => {
  const served = await serve(NEGATE);
  await burst(served, [input([1]), input([2]), input([3])]);
  expect(served.runs).toEqual(["1x1", "1x1", "1x1"]);
});

test("requests join up to the size, if their other dims agree", async () => {
  const served = await proven(NEGATE, [input([1]), input([2])]);
  const inputs = [
    input([1]),
    input([2, 3]),
    input([4, 5], [2, 1]),
    input([6, 7]),
    input([8]),
    input([9]),
  ];
  expect(await burst(served, inputs)).toEqual(
    inputs.map(({ data }) => data.map((value) => -value)),
  );
  expect(served.runs).toEqual(["4x1", "2x2", "1x1"]);
});

test("a request above the size, or with no rows, runs alone", async () => {
  const served = await proven(NEGATE, [input([1]), input([2])], 2);
  expect(await burst(served, [input([1, 2, 3], [3, 1]), input([], [0, 1]), input([4])])).toEqual([
    [-1, -2, -3],
    [],
    [-4],
  ]);
  expect(served.runs).toEqual(["3x1", "0x1", "1x1"]);
});

test("so does one whose inputs disagree on the number of rows", async () => {
  const pair = (a, b) => [input(a, [a.length], "FP32", "a"), input(b, [b.length], "FP32", "b")];
  const parts = { inputs: ["a: float32[m]", "b: float32[n]"], nodes: ["y = Add(a, b)"] };
  const served = await proven(parts, [pair([1], [2]), pair([3], [4])]);
  expect(await burst(served, [pair([1, 2], [10]), pair([3], [20, 30])])).toEqual([
    [11, 12],
    [23, 33],
  ]);
});

test.each([
  ["string", "BYTES", ["a", "b"]],
  ["float16", "FP16", [1.5, 2]],
  ["int64", "INT64", [3, 4]],
])("%s rows join and split", async (type, datatype, values) => {
  const pair = values.map((value) => input([value], [1, 1], datatype));
  const served = await proven(echo(type), pair, 2);
  expect([await burst(served, pair), served.runs]).toEqual([
    values.map((value) => [value]),
    ["2x1"],
  ]);
});

test("a request that fails in the model fails no other", async () => {
  const parts = {
    inputs: ["x: int64[batch]"],
    constants: { table: floats([5, 6]) },
    nodes: ["y = Gather(table, x)"],
  };
  const index = (value) => input([value], [1], "INT64");
  const served = await proven(parts, [index(0), index(1)], 3);
  const outcomes = await burst(served, [index(0), index(99), index(1)]);
  expect(outcomes).toEqual([[5], expect.stringMatching(/^400 .*index 99 is out of range/s), [6]]);
  await burst(served, [index(0), index(1), index(1)]);
  expect(served.runs).toEqual(["3", "1", "1", "1", "3"]);
});

test.each([
  [["y = Softmax(x)", { axis: 0 }], [[1], [1]], "depends on the other rows"],
  ["y = ReduceMax(x)", [[1], [2]], "has shape [1, 1] for 2 rows"],
  ["y = Transpose(x)", [[1], [2]], "has shape [1, 2] for 2 rows"],
])(
  "a model that mixes rows, %j, answers rightly and is no longer batched",
  async (node, answers, reason) => {
    const served = await serve(
      { ...NEGATE, nodes: [node] },
      { batching: { maxSize: 2, delay: 3_600_000 } },
    );
    for (let round = 0; round < 5; round++) {
      expect(await burst(served, [input([1]), input([2])])).toEqual(answers);
    }
    expect(served.runs.filter((shape) => shape !== "1x1")).toEqual(["2x1"]);
    expect(served.logged).toEqual([expect.stringContaining(reason)]);
  },
);

test("equal requests prove nothing", async () => {
  const nodes = ["top = ReduceMax(x)", "y = Div(x, top)"];
  const served = await proven({ ...NEGATE, nodes }, [input([4]), input([4])], 2);
  expect(await burst(served, [input([1]), input([2])])).toEqual([[1], [1]]);
});

test("each output has trials of its own", async () => {
  const parts = {
    ...NEGATE,
    nodes: ["y = Neg(x)", ["z = Softmax(x)", { axis: 0 }]],
    outputs: ["y", "z"],
  };
  const { infer } = await serve(parts, { batching: { maxSize: 2, delay: 3_600_000 } });
  const ask = (name) =>
    Promise.all([1, 2].map((value) => outcomeOf(infer([input([value])], { outputs: [{ name }] }))));
  for (let round = 0; round < 4; round++) expect(await ask("y")).toEqual([[-1], [-2]]);
  expect(await ask("z")).toEqual([[1], [1]]);
});

test.each([
  [{ ...NEGATE, inputs: ["x: float32[1, 3]"] }, "no first axis that may vary"],
  [{ ...NEGATE, inputs: ["x: float32[]"] }, "no first axis that may vary"],
  [
    { ...NEGATE, nodes: ["y, scale, zero = DynamicQuantizeLinear(x)"] },
    "takes one scale from all rows",
  ],
])("batching is refused at the start for %j", async (parts, reason) => {
  await expect(serve(parts, { batching: {} })).rejects.toThrow(reason);
});
