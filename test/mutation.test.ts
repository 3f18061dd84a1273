import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { InferenceSession, SardonyxError } from "sardonyx";
import {
  floats,
  info,
  ints,
  localFunction,
  model,
  node,
  noise,
  scalar,
  subgraph,
  tensor,
} from "./helpers/files.ts";

// For a longer hunt: RANDOM_SEED=7 RANDOM_SCALE=20 bun test test/mutation
const SEED = Number(process.env.RANDOM_SEED ?? 1);
const SCALE = Number(process.env.RANDOM_SCALE ?? 1);
const MUTANTS = 500 * SCALE;

/** The others, LOAD_FAILED and BACKEND_FAILED, would wrap an exception that nobody foresaw. */
const REFUSALS = ["INVALID_MODEL", "UNSUPPORTED_MODEL", "INVALID_FEED", "OUT_OF_MEMORY"];

const x = noise([1, 2, 4, 4]);
const fileOf = (constants, nodes, parts = {}) =>
  model({
    inputs: [info("x", "float32", ["n", 2, 4, 4])],
    initializers: Object.entries(constants).map(([name, value]) => tensor(name, value)),
    nodes,
    ...parts,
  });

// Names of one letter, from the start of the alphabet, let a changed byte rewire the graph.
const MODELS = {
  windows: fileOf(
    { a: noise([2, 1, 2, 1]), b: floats([1, 1, 2, 2]), c: ints([0, 0, 1, 0, 0, 0, 0, 1]) },
    [
      node("Pad", ["x", "c"], ["d"], { mode: "edge" }),
      node("Conv", ["d", "a"], ["e"], {
        group: 2,
        strides: [1, 2],
        dilations: [2, 1],
        pads: [1, 0, 1, 0],
      }),
      node("MaxPool", ["e"], ["f"], { kernel_shape: [2, 2], strides: [2, 1], ceil_mode: 1 }),
      node("ConvTranspose", ["f", "a"], ["g"], { strides: [2, 2], output_padding: [1, 0] }),
      node("Resize", ["g", "", "b"], ["y"], { mode: "linear" }),
    ],
  ),
  indices: fileOf(
    { a: ints([0, -1, 4]), b: ints([1]), c: ints([3]), d: noise([4, 3]), e: ints([2, 0]) },
    [
      node("Reshape", ["x", "a"], ["f"]),
      node("MatMul", ["f", "d"], ["g"]),
      node("Softmax", ["g"], ["h"], { axis: 1 }),
      node("Slice", ["h", "b", "c", "b"], ["i"]),
      node("Gather", ["i", "e"], ["j"], { axis: 2 }),
      node("Transpose", ["j"], ["k"], { perm: [0, 2, 1] }),
      node("Concat", ["j", "k"], ["l"], { axis: 2 }),
      node("TopK", ["l", "c"], ["m", "n"], { axis: 2 }),
      node("GatherElements", ["l", "n"], ["y"], { axis: 2 }),
    ],
  ),
  "control flow": fileOf(
    { a: scalar(3, "int64"), b: scalar(1, "bool") },
    [
      node("Loop", ["a", "b", "x"], ["c", "d"], {
        body: subgraph({
          inputs: ["e", "f", "g"],
          nodes: [node("Neg", ["g"], ["h"])],
          outputs: ["f", "h", "g"],
        }),
      }),
      node("SplitToSequence", ["d"], ["i"], { axis: 0 }),
      node("ConcatFromSequence", ["i"], ["j"], { axis: 1 }),
      node("If", ["b"], ["y"], {
        then_branch: subgraph({ nodes: [node("l::F", ["j"], ["k"])], outputs: ["k"] }),
        else_branch: subgraph({ nodes: [node("Abs", ["c"], ["k"])], outputs: ["k"] }),
      }),
    ],
    {
      functions: [
        localFunction(
          "l::F",
          ["a"],
          ["b"],
          [node("ArgMax", "a", "c"), node("Cast", "c", "b", { to: 1 })],
        ),
      ],
    },
  ),
};

/** "ran", or the code of a refusal. A mutant may hold an endless Loop, which the signal ends. */
async function outcomeOf(bytes, backends) {
  const signal = AbortSignal.timeout(1000);
  try {
    await using session = await InferenceSession.create(bytes, { backends, memoryLimit: 2 ** 22 });
    await session.run({ x }, { signal });
    return "ran";
  } catch (error) {
    if (error instanceof SardonyxError && [...REFUSALS, "ABORTED"].includes(error.code)) {
      return error.code;
    }
    throw error;
  }
}

for (const backends of [["wasm", "cpu"], ["cpu"]]) {
  test.each(Object.entries(MODELS))(
    `a damaged model of %s either runs on ${backends} or is refused`,
    async (_, original) => {
      expect(await outcomeOf(original, backends)).toBe("ran");
      const byte = fc.oneof(fc.nat(8), fc.integer({ min: 0x61, max: 0x6e }), fc.nat(255));
      const edits = fc.array(fc.tuple(fc.nat(original.length - 1), byte), {
        minLength: 1,
        maxLength: 2,
      });
      const outcomes = new Set();
      const survives = fc.asyncProperty(edits, async (changes) => {
        const bytes = original.slice();
        for (const [position, value] of changes) bytes[position] = value;
        outcomes.add(await outcomeOf(bytes, backends));
      });
      await fc.assert(survives, {
        seed: SEED + backends.length,
        numRuns: MUTANTS,
        plugins: [fc.unbiased()],
      });
      expect([...outcomes]).toEqual(
        expect.arrayContaining(["ran", "INVALID_MODEL", "UNSUPPORTED_MODEL"]),
      );
    },
    60_000 * SCALE,
  );
}
