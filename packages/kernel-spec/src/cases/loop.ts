import {
  Add,
  Cast,
  Concat,
  If,
  Less,
  Loop,
  Optional,
  OptionalGetElement,
  OptionalHasElement,
  Scan,
  SequenceInsert,
  Shape,
  Size,
  Unsqueeze,
} from "@sardonyx/core/operators";
import { body, node } from "../bodies.ts";
import { spec } from "../spec.ts";
import {
  BIG,
  bool,
  emptySequence,
  float16,
  float32,
  INT64_MAX,
  int64,
  none,
  ramp,
  sequence,
  some,
  string,
} from "../tensors.ts";

/** Doubles its value and scans the old one. Its condition turns false in the third step. */
const doubling = {
  body: body("i go x", "more twice x", [node("more", Less, "i two"), node("twice", Add, "x x")], {
    two: int64(2),
  }),
};
const afterThreeSteps = [float32([8, 16]), float32([1, 2, 2, 4, 4, 8], [3, 2])];
const afterNoStep = [ramp(2), float32([], [0, 2])];

const grow = node("longer", Concat, "x x", { axis: 0 });
const countElements = node("size", Size, "x");
const unwrap = [node("had", OptionalHasElement, "x"), node("plain", Cast, "i", { to: "float32" })];

const loopCases = [
  spec(Loop, "stops at the trip count", {
    attributes: doubling,
    inputs: [int64(2), bool(1), ramp(2)],
    expected: [float32([4, 8]), float32([1, 2, 2, 4], [2, 2])],
  }),
  spec(Loop, "stops at the condition", {
    attributes: doubling,
    inputs: [int64([INT64_MAX]), bool([1]), ramp(2)],
    expected: afterThreeSteps,
  }),
  spec(Loop, "needs no trip count", {
    attributes: doubling,
    inputs: [undefined, bool(1), ramp(2)],
    expected: afterThreeSteps,
  }),
  spec(Loop, "ignores the body's condition if it has only a trip count", {
    attributes: doubling,
    inputs: [int64(4), undefined, float32(1)],
    expected: [float32(16), float32([1, 2, 4, 8])],
  }),
  spec(Loop, "ends at the body's condition if it has neither input", {
    attributes: doubling,
    inputs: [undefined, undefined, ramp(2)],
    expected: afterThreeSteps,
  }),
  spec(Loop, "takes no step at a false condition", {
    attributes: doubling,
    inputs: [int64(5), bool(0), ramp(2)],
    expected: afterNoStep,
  }),
  spec(Loop, "takes no step at a negative trip count", {
    attributes: doubling,
    inputs: [int64(-1), bool(1), ramp(2)],
    expected: afterNoStep,
  }),
  spec(Loop, "gives an empty scan output the declared sizes that it cannot infer", {
    attributes: {
      body: body(
        "i go x",
        [{ name: "go" }, { name: "x" }, { name: "held", dims: [4, "n"] }],
        [node("held", OptionalGetElement, "x")],
      ),
    },
    inputs: [int64(0), undefined, none("int64")],
    expected: [none("int64"), int64([], [0, 4, 0])],
  }),
  spec(Loop, "needs no carried value", {
    attributes: { body: body("i go", "go i") },
    inputs: [int64(3)],
    expected: [int64([0, 1, 2])],
  }),
  spec(Loop, "counts in a vector if the body declares one", {
    attributes: { body: body([{ name: "i", dims: [1] }, { name: "go" }], "go i") },
    inputs: [int64(2)],
    expected: [int64([0, 1], [2, 1])],
  }),
  spec(Loop, "carries a value that grows", {
    attributes: { body: body("i go x", "go longer size", [grow, countElements]) },
    inputs: [int64(2), undefined, int64([BIG + 1n])],
    expected: [int64(new Array(4).fill(BIG + 1n)), int64([1, 2])],
  }),
  spec(Loop, "carries a value that grows in a branch", {
    attributes: {
      body: body("i go x", "go next size", [
        node("next", If, "go", {
          then_branch: body("", "longer", [grow]),
          else_branch: body("", "x"),
        }),
        countElements,
      ]),
    },
    inputs: [int64(2), undefined, ramp(1)],
    expected: [float32([1, 1, 1, 1]), int64([1, 2])],
  }),
  spec(Loop, "carries a value whose rank grows", {
    attributes: {
      body: body(
        "i go x",
        "go deeper rank",
        [node("deeper", Unsqueeze, "x zero"), node("dims", Shape, "x"), node("rank", Size, "dims")],
        { zero: int64([0]) },
      ),
    },
    inputs: [int64(3), undefined, ramp(2)],
    expected: [ramp(1, 1, 1, 2), int64([1, 2, 3])],
  }),
  spec(Loop, "passes a change of shape along its carried values", {
    attributes: { body: body("i go x y z", "go y z x size", [countElements]) },
    inputs: [int64(3), undefined, ramp(1), ramp(1), ramp(2)],
    expected: [ramp(1), ramp(1), ramp(2), int64([1, 1, 2])],
  }),
  spec(Loop, "rounds float16 at every step", {
    attributes: {
      body: body("i go x", "go sum sum", [node("sum", Add, "x one")], { one: float16(1) }),
    },
    inputs: [int64(3), undefined, float16(2047)],
    expected: [float16(2048), float16([2048, 2048, 2048])],
  }),
  spec(Loop, "carries a sequence", {
    attributes: { body: body("i go items", "go more", [node("more", SequenceInsert, "items i")]) },
    inputs: [int64(2), undefined, emptySequence("int64")],
    expected: [sequence(int64(0), int64(1))],
  }),
  spec(Loop, "fills an optional", {
    attributes: {
      body: body("i go x", "go held had", [...unwrap, node("held", Optional, "plain")]),
    },
    inputs: [int64(2), undefined, none("float32")],
    expected: [some(float32(1)), bool([0, 1])],
  }),
  spec(Loop, "turns an optional into a plain value", {
    attributes: { body: body("i go x", "go plain", unwrap) },
    inputs: [int64(2), undefined, none("float32")],
    expected: [float32(1)],
  }),
  spec(Loop, "refuses to give an empty optional as a plain value", {
    attributes: { body: body("i go x", "go plain", unwrap) },
    inputs: [int64(0), undefined, none("float32")],
    error: /empty optional/,
  }),
  spec(Loop, "refuses a scan output that changes shape", {
    attributes: { body: body("i go x", "go longer x", [grow]) },
    inputs: [int64(2), undefined, ramp(1)],
    outputs: 2,
    error: /\[1\] and \[2\] cannot be joined/,
  }),
  spec(Loop, "refuses a value that changes type", {
    attributes: { body: body("i go x", "go i") },
    inputs: [int64(1), undefined, ramp(1)],
    error: /starts as float32, but becomes int64/,
  }),
  spec(Loop, "refuses a body without a condition", {
    attributes: { body: body("i go", "i i") },
    inputs: [int64(1)],
    error: /bool condition/,
  }),
  spec(Loop, "refuses several trip counts", {
    attributes: doubling,
    inputs: [int64([1, 2]), undefined, ramp(2)],
    error: /trip count must have one element/,
  }),
];

const summing = {
  body: body("sum x", "next next", [node("next", Add, "sum x")]),
  num_scan_inputs: 1,
};
const zipping = { body: body("a b", "a b"), num_scan_inputs: 2 };

const scanCases = [
  spec(Scan, "keeps a running sum", {
    attributes: summing,
    inputs: [float32([0, 0]), ramp(3, 2)],
    expected: [float32([9, 12]), float32([1, 2, 4, 6, 9, 12], [3, 2])],
  }),
  spec(Scan, "walks backwards along the last axis", {
    attributes: { ...summing, scan_input_axes: [-1], scan_input_directions: [1] },
    inputs: [float32([0, 0]), ramp(2, 3)],
    expected: [float32([6, 15]), float32([3, 6, 5, 11, 6, 15], [3, 2])],
  }),
  spec(Scan, "prepends along another axis", {
    attributes: { ...summing, scan_output_axes: [-1], scan_output_directions: [1] },
    inputs: [float32([0, 0]), ramp(3, 2)],
    expected: [float32([9, 12]), float32([9, 4, 1, 12, 6, 2], [2, 3])],
  }),
  spec(Scan, "needs no state, and takes inputs of several types", {
    attributes: { ...zipping, scan_input_directions: [1, 0] },
    inputs: [string(["a", "b"]), float16([0.5, 3])],
    expected: [string(["b", "a"]), float16([0.5, 3])],
  }),
  spec(Scan, "takes no step along an empty axis", {
    attributes: { ...summing, scan_output_axes: [1] },
    inputs: [ramp(2), float32([], [0, 2])],
    expected: [ramp(2), float32([], [2, 0])],
  }),
  spec(Scan, "refuses inputs of different lengths", {
    attributes: zipping,
    inputs: [ramp(2), ramp(3)],
    error: /same length/,
  }),
  spec(Scan, "refuses an axis out of range", {
    attributes: { ...summing, scan_input_axes: [1] },
    inputs: [float32(0), ramp(3)],
    error: /axis 1 is out of range/,
  }),
  spec(Scan, "refuses too few directions", {
    attributes: { ...zipping, scan_input_directions: [1] },
    inputs: [ramp(2), ramp(2)],
    error: /one entry for each/,
  }),
  spec(Scan, "refuses more scan inputs than it has", {
    attributes: zipping,
    inputs: [ramp(2)],
    error: /cannot scan 2 of 1/,
  }),
];

export const iterationCases = [...loopCases, ...scanCases];
