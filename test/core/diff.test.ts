import { expect, test } from "bun:test";
import { cpuBackend } from "@sardonyx/backend-cpu";
import { diffBackends } from "@sardonyx/core/diff";
import * as operators from "@sardonyx/core/operators";
import { branches, failureOf, floats, graph, scalar, withBackends } from "../helpers/sessions.ts";

/** cpu, but where `isWrong` says so it computes Abs in place of a node's own operator. */
function wrongBackend(isWrong, lacks = []) {
  return {
    name: "wrong",
    priority: -1,
    supports: (node) =>
      lacks.includes(node.operator.name) ? "it has no kernel" : cpuBackend.supports(node),
    start(options) {
      const device = cpuBackend.start(options);
      function prepare(segment) {
        const spoil = (node) =>
          isWrong(node, segment) ? { ...node, operator: operators.Abs } : node;
        return device.prepare({ ...segment, nodes: segment.nodes.map(spoil) });
      }
      return { ...device, prepare };
    },
  };
}

const is = (name) => (node) => node.operator.name === name;
const isFusedRelu = (node, segment) =>
  is("Relu")(node) && segment.soleReader(node.inputs[0]) === node;

const x = floats([1, -2, 3, -4, 5, 6], [2, 3]);
const CHAIN = [
  "a = Add(x, x)",
  "b = Neg(a)",
  "c = Relu(b)",
  "d = Sub(c, x)",
  "e = Floor(d)",
  "y = Mul(e, a)",
];

function diff(nodes, backend, options = {}) {
  const model = graph({ inputs: ["x: float32[2, 3]", "go: bool[]"], nodes });
  const feeds = { x, go: scalar(1, "bool") };
  return withBackends([backend], () =>
    diffBackends(model, feeds, { backends: ["wrong"], ...options }),
  );
}

test("backends that agree have no difference, and the reference runs what the other lacks", async () => {
  const report = await diff(CHAIN, wrongBackend(is("Floor"), ["Floor"]));
  expect(report).toEqual({ difference: undefined, placement: { wrong: 5, cpu: 1 } });
});

test("it names the first wrong node of an unsorted model, and the place and size of the difference", async () => {
  const { difference } = await diff(CHAIN.toReversed(), wrongBackend(is("Relu")));
  expect(difference).toEqual({
    node: "c",
    operator: "Relu",
    value: "c",
    onlyWhenFused: false,
    message: "element [0, 0] is 2, expected 0 (4 of 6 wrong)",
    elements: { first: 0, wrong: 4, total: 6, largest: 12 },
  });
});

test("it finds a fault that never reaches an output", async () => {
  const { difference } = await diff(["a = Neg(x)", "y = Mul(a, a)"], wrongBackend(is("Neg")));
  expect(difference.node).toBe("a");
});

test("it passes over a node that nothing needs", async () => {
  expect(
    (await diff(["a = Neg(x)", "y = Mul(x, x)"], wrongBackend(is("Neg")))).difference,
  ).toBeUndefined();
});

test.each([
  ["alone", isFusedRelu],
  ["before a plain fault", (node, segment) => isFusedRelu(node, segment) || is("Floor")(node)],
])("it finds a kernel that is wrong only when fused, %s", async (_, isWrong) => {
  const { difference } = await diff(CHAIN, wrongBackend(isWrong));
  expect(difference).toMatchObject({ node: "c", operator: "Relu", onlyWhenFused: true });
});

test("a fault in a branch is that of its If, and one in what a branch reads is its own", async () => {
  const nodes = ["a = Relu(x)", ["y = If(go)", branches(["b = Neg(a)"], ["c = Exp(a)"])]];
  expect((await diff(nodes, wrongBackend(is("Neg")))).difference.operator).toBe("If");
  expect((await diff(nodes, wrongBackend(is("Relu")))).difference.operator).toBe("Relu");
});

test("the tolerance can be set", async () => {
  expect(
    (await diff(["y = Relu(x)"], wrongBackend(is("Relu")), { atol: 4 })).difference,
  ).toBeUndefined();
});

test("a bad model or reference is refused", async () => {
  const backend = wrongBackend(() => false);
  expect(await failureOf(diff(["y = Neg(ghost)"], backend))).toStartWith("INVALID_MODEL");
  expect(await failureOf(diff(CHAIN, backend, { reference: "cpu" }))).toMatch(
    /^INVALID_ARGUMENT: .*"reference"/,
  );
});
