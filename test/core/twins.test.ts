import { expect, test } from "bun:test";
import { Tensor } from "@sardonyx/core";
import {
  branches,
  floats,
  ints,
  noise,
  open,
  operatorsOf,
  scalar,
  valuesOf,
} from "../helpers/sessions.ts";

const inputs = ["x: float32[batch, 2]"];
const outputs = ["y", "z"];
const x = floats([1, -2, 3, -4], [2, 2]);

test("a repeated chain runs once, and each output is a tensor of its own", async () => {
  const constants = { two: scalar(2), alsoTwo: scalar(2) };
  const nodes = ["a = Mul(x, two)", "b = Mul(x, alsoTwo)", "y = Abs(a)", "z = Abs(b)"];
  const session = await open({ inputs, constants, nodes, outputs });
  expect(operatorsOf(session)).toEqual(["Mul", "Abs"]);
  const { y, z } = await session.run({ x });
  expect([valuesOf(y), valuesOf(z)]).toEqual(Array(2).fill([2, 4, 6, 8]));
  expect(y.data.buffer).not.toBe(z.data.buffer);
});

test("nodes that read the same shape arithmetic are merged", async () => {
  const constants = { last: ints([-1]), alsoLast: ints([-1]) };
  const layer = (name, last) => [
    [`${name}1 = Shape(x)`, { end: 1 }],
    [`${name}2 = Concat(${last}, ${name}1)`, { axis: 0 }],
    `${name} = Reshape(x, ${name}2)`,
  ];
  const session = await open({
    inputs,
    constants,
    nodes: [...layer("y", "last"), ...layer("z", "alsoLast")],
    outputs,
  });
  expect(operatorsOf(session)).toEqual(["Reshape"]);
  expect((await session.run({ x: noise([3, 2]) })).z.dims).toEqual([2, 3]);
});

test("each output of a merged node goes to its own readers", async () => {
  const split = (names) => [`${names} = Split(x)`, { axis: 1, num_outputs: 2 }];
  const session = await open({ inputs, nodes: [split("y, a"), split("b, z")], outputs });
  expect(operatorsOf(session)).toEqual(["Split"]);
  expect(Object.values(await session.run({ x })).map(valuesOf)).toEqual([
    [1, 3],
    [-2, -4],
  ]);
});

const pair = (operator, a, b) => ({
  constants: { a, b },
  nodes: [`y = ${operator}(x, a)`, `z = ${operator}(x, b)`],
});
const withAttributes = (operator, ...both) => ({
  nodes: both.map((attributes, index) => [`${outputs[index]} = ${operator}(x)`, attributes]),
});

test.each([
  ["operators", { nodes: ["y = Abs(x)", "z = Neg(x)"] }],
  ["orders of inputs", { constants: { a: scalar(1) }, nodes: ["y = Sub(x, a)", "z = Sub(a, x)"] }],
  [
    "omitted inputs",
    { constants: { a: scalar(1) }, nodes: ["y = Clip(x, a)", "z = Clip(x, , a)"] },
  ],
  ["attributes", withAttributes("LeakyRelu", { alpha: 0.1 }, { alpha: 0.2 })],
  ["signs of a zero attribute", withAttributes("LeakyRelu", { alpha: 0 }, { alpha: -0 })],
  ["infinite attributes", withAttributes("LeakyRelu", { alpha: Infinity }, { alpha: -Infinity })],
  ["constants", pair("Add", scalar(1), scalar(2))],
  ["signs of a zero constant", pair("Div", scalar(0), scalar(-0))],
  ["dims of a constant", pair("Add", floats([1, 2], [2, 1]), floats([1, 2], [1, 2]))],
  [
    "types of a constant",
    pair("Pow", new Tensor("int32", [-1]), new Tensor("uint32", [2 ** 32 - 1])),
  ],
  ["large constants", pair("MatMul", noise([2, 99], 1), noise([2, 99], 2))],
  ["draws of random numbers", withAttributes("RandomUniformLike", {}, {})],
])("nodes with different %s stay apart", async (_, parts) => {
  expect(operatorsOf(await open({ inputs, outputs, ...parts }))).toHaveLength(2);
});

test("nodes with bodies stay apart, and twins within a body are merged", async () => {
  const bodies = branches(
    ["a = Abs(x)", "b = Abs(x)", "c = Add(a, b)"],
    ["d = RandomUniformLike(x)"],
  );
  const nodes = outputs.map((name) => [`${name} = If(flag)`, bodies]);
  const session = await open({ inputs: [...inputs, "flag: bool[]"], nodes, outputs });
  expect(operatorsOf(session).filter((name) => ["If", "Abs"].includes(name))).toEqual([
    "If",
    "If",
    "Abs",
    "Abs",
  ]);
});

test("a part that two patterns repeat does not keep them from being recognised", async () => {
  const nodes = ["a = Sigmoid(x)", "y = Mul(x, a)", "z = Sigmoid(x)"];
  expect(operatorsOf(await open({ inputs, nodes, outputs }))).toEqual(["Swish", "Sigmoid"]);
});
