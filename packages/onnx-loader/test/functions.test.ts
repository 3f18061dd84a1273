import { expect, test } from "bun:test";
import { Tensor } from "@sardonyx/core";
import { loadModel } from "@sardonyx/onnx-loader";
import { float, localFunction, model, node, reference, subgraph, tensor } from "./onnx-writer.ts";
import { expectClose, expectError, f32, run } from "./support.ts";

const x = f32([-2, 4]);
const yes = new Tensor("bool", [true], []);

test("each call has its own values and attributes, with defaults through nested calls", async () => {
  const body = [
    node("Constant", [], ["k"], { value_float: reference("by") }),
    node("Mul", ["x", "k"], ["y"]),
  ];
  const functions = [
    localFunction(
      "local::Outer",
      ["a"],
      ["b"],
      [node("local::Times", ["a"], ["b"], { by: reference("factor") })],
    ),
    localFunction("local::Times", ["x"], ["y"], body, { defaults: { by: float(10) } }),
  ];
  const nodes = [
    node("local::Outer", ["x"], ["k"], { factor: float(3) }),
    node("local::Outer", ["k"], ["y"]),
  ];
  expect(await run({ functions, nodes, outputs: ["k", "y"] }, { x })).toEqual({
    k: f32([-6, 12]),
    y: f32([-60, 120]),
  });
});

test("an attribute that nobody gives takes the operator's default", async () => {
  const body = [node("LeakyRelu", ["a"], ["b"], { alpha: reference("slope") })];
  const functions = [localFunction("local::F", ["a"], ["b"], body)];
  expectClose(
    (await run({ functions, nodes: [node("local::F", ["x"], ["y"])] }, { x })).y,
    f32([-0.02, 4]),
  );
});

test("overloads are different functions, and each has its own opsets", async () => {
  const functions = [
    localFunction("local::F", ["a"], ["b"], [node("Neg", ["a"], ["b"])]),
    localFunction("local::F:old", ["a"], ["b"], [node("Unsqueeze", ["a"], ["b"], { axes: [0] })], {
      opsets: { "": 11 },
    }),
  ];
  const nodes = [node("local::F", ["x"], ["t"]), node("local::F:old", ["t"], ["y"])];
  expect((await run({ functions, nodes }, { x })).y).toEqual(f32([2, -4], [1, 2]));
});

test("inputs and outputs may be omitted, and an output may be an input", async () => {
  const body = [node("Clip", ["a", "low", "high"], ["clipped"]), node("Neg", ["clipped"], ["b"])];
  const functions = [localFunction("local::F", ["a", "low", "high"], ["clipped", "b", "a"], body)];
  const nodes = [
    node("local::F", ["x", "", "limit"], ["", "y", "same"]),
    node("local::F", ["x"], ["whole"]),
  ];
  const results = await run(
    { functions, nodes, outputs: ["y", "same", "whole"] },
    { x, limit: f32([1], []) },
  );
  expect(results).toEqual({ y: f32([2, -1]), same: x, whole: x });
});

test("a subgraph's own names do not hide the arguments of the call", async () => {
  const branch = subgraph({
    initializers: [tensor("x", f32([100]))],
    nodes: [node("Add", ["a", "x"], ["y"])],
  });
  const body = [node("If", ["c"], ["b"], { then_branch: branch, else_branch: branch })];
  const functions = [localFunction("local::F", ["c", "a"], ["b"], body)];
  expect(
    (await run({ functions, nodes: [node("local::F", ["yes", "x"], ["y"])] }, { x, yes })).y,
  ).toEqual(f32([98, 104]));
});

test("a graph that is passed to a function reads its caller's names, and may call that function", async () => {
  const body = [
    node("If", ["x"], ["b"], { then_branch: reference("g"), else_branch: reference("g") }),
  ];
  const functions = [localFunction("local::F", ["x"], ["b"], body)];
  const inner = subgraph({ nodes: [node("Neg", ["x"], ["n"])], outputs: ["n"] });
  const g = subgraph({ nodes: [node("local::F", ["yes"], ["m"], { g: inner })], outputs: ["m"] });
  expect(
    (await run({ functions, nodes: [node("local::F", ["yes"], ["y"], { g })] }, { x, yes })).y,
  ).toEqual(f32([2, -4]));
});

/** Functions F0 to F(length - 1), each of which calls the next `calls` times. */
function chain(length, calls) {
  return Array.from({ length }, (_, level) => {
    const body = Array.from({ length: calls }, (_, n) =>
      node(`local::F${level + 1}`, ["a"], [`t${n}`]),
    );
    return localFunction(`local::F${level}`, ["a"], ["t0"], body);
  });
}

test.each([
  [
    "calls itself",
    "INVALID_MODEL",
    [...chain(1, 1), localFunction("local::F1", "a", "b", node("local::F0", "a", "b"))],
  ],
  ["defined twice", "INVALID_MODEL", [...chain(1, 1), ...chain(1, 1)]],
  ["1 inputs and 1 outputs", "INVALID_MODEL", [localFunction("local::F0", [], ["b"], [])]],
  ["nested more than 64", "UNSUPPORTED_MODEL", chain(10_000, 1)],
  ["expand to more than", "UNSUPPORTED_MODEL", chain(40, 2)],
])(
  "bad functions are refused: %s",
  (text, code, functions) => {
    return expectError(
      loadModel(model({ functions, nodes: [node("local::F0", ["x"], ["y"])] })),
      code,
      text,
    );
  },
  60_000,
);

test("a reference outside a function is refused", () => {
  const nodes = [node("Elu", ["x"], ["y"], { alpha: reference("a") })];
  return expectError(loadModel(model({ nodes })), "INVALID_MODEL", "not in a function");
});
