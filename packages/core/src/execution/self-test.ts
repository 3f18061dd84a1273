// Drivers miscompile. Before a GPU is trusted, it runs a few nodes of the kinds that are known to
// go wrong.

import type { Backend, Device } from "../backends/contract.ts";
import { pairUp } from "../backends/lineup.ts";
import { messageOf } from "../errors.ts";
import { analyse } from "../graph/analyse.ts";
import type { GraphNode } from "../graph/graph.ts";
import { findOperator } from "../operators/registry.ts";
import { Tensor } from "../tensor/tensor.ts";
import { copyOut } from "./ownership.ts";
import { Program } from "./program.ts";
import { RunControl } from "./run-control.ts";

interface Trial {
  /** What a GPU that fails it gets wrong. */
  readonly subject: string;
  readonly feeds: Readonly<Record<string, Tensor>>;
  /** The last one makes `y`. */
  readonly nodes: readonly GraphNode[];
  expectedAt(index: number): number | bigint;
}

/** A square of this side has more than 2^16 texels. */
const SIDE = 520;
const TOLERANCE = 1e-5;
const { NEGATIVE_INFINITY: MASKED } = Number;

function floats(dims: number[], valueAt: (index: number) => number): Tensor {
  const length = dims.reduce((product, size) => product * size);
  return new Tensor(
    "float32",
    Float32Array.from({ length }, (_, index) => valueAt(index)),
    dims,
  );
}

function makeTrials(): Trial[] {
  const addresses = floats([SIDE, SIDE], (index) => index);
  return [
    {
      subject: "addresses above 2^16",
      feeds: { x: addresses },
      nodes: [{ operator: "Transpose", inputs: ["x"], outputs: ["y"] }],
      expectedAt: (index) => (index % SIDE) * SIDE + Math.floor(index / SIDE),
    },
    {
      subject: "products with addresses above 2^16",
      feeds: { x: addresses, lastColumn: floats([SIDE, 1], (index) => Number(index === SIDE - 1)) },
      nodes: [{ operator: "MatMul", inputs: ["x", "lastColumn"], outputs: ["y"] }],
      expectedAt: (row) => (row + 1) * SIDE - 1,
    },
    {
      subject: "infinite masks",
      feeds: {
        x: new Tensor("float32", [3, 9, 3, 9]),
        mask: new Tensor("float32", [0, MASKED, 0, MASKED]),
      },
      nodes: [
        { operator: "Add", inputs: ["x", "mask"], outputs: ["scores"] },
        { operator: "Softmax", inputs: ["scores"], outputs: ["y"] },
      ],
      expectedAt: (index) => (index % 2 === 0 ? 0.5 : 0),
    },
    {
      subject: "64-bit integers",
      feeds: { x: new Tensor("int64", [2n ** 31n + 1n]) },
      nodes: [{ operator: "Mul", inputs: ["x", "x"], outputs: ["y"] }],
      expectedAt: () => (2n ** 31n + 1n) ** 2n,
    },
  ];
}

function isRight(actual: number | bigint, expected: number | bigint): boolean {
  return (
    actual === expected ||
    (typeof actual === "number" && Math.abs(actual - Number(expected)) < TOLERANCE)
  );
}

async function attempt(
  trial: Trial,
  backend: Backend,
  device: Device,
): Promise<string | undefined> {
  const inputs = Object.entries(trial.feeds).map(([name, { type, dims }]) => ({
    name,
    type,
    dims,
  }));
  const model = { inputs, outputs: [{ name: "y" }], constants: new Map(), nodes: trial.nodes };
  const { graph } = analyse(model, inputs, findOperator);
  const memoryLimit = Number.POSITIVE_INFINITY;
  const program = new Program(graph, { backends: [pairUp(backend, device)], memoryLimit });
  const [y] = await copyOut(
    await program.run(Object.values(trial.feeds), new RunControl(memoryLimit)),
  );
  const results = (y as Tensor).data as Float32Array | BigInt64Array;
  const wrong = results.findIndex((actual, index) => !isRight(actual, trial.expectedAt(index)));
  if (wrong < 0) return undefined;
  return `gets ${trial.subject} wrong: it gave ${results[wrong]} for ${trial.expectedAt(wrong)}`;
}

/** Says what a device gets wrong, if anything, and then releases it. */
export async function findMiscalculation(
  backend: Backend,
  device: Device,
): Promise<string | undefined> {
  try {
    for (const trial of makeTrials()) {
      const fault = await attempt(trial, backend, device);
      if (fault) return fault;
    }
    return undefined;
  } catch (error) {
    return `fails its self-test: ${messageOf(error).replace(/\.$/, "")}`;
  } finally {
    await device.release();
  }
}
