import {
  Add,
  ConcatFromSequence,
  SequenceAt,
  SequenceConstruct,
  SequenceEmpty,
  SequenceErase,
  SequenceInsert,
  SequenceLength,
  SequenceMap,
  Shape,
  SplitToSequence,
} from "@sardonyx/core/operators";
import { body, node } from "../bodies.ts";
import { spec } from "../spec.ts";
import {
  BIG,
  emptySequence,
  float16,
  float32,
  int32,
  int64,
  ramp,
  sequence,
  string,
} from "../tensors.ts";

const [a, b, c] = [float32(7), ramp(2), ramp(0, 3)];
const items = sequence(a, b, c);
const empty = emptySequence("float32");
const added = float32([9]);
const adding = {
  body: body("x y", "sum dims", [node("sum", Add, "x y"), node("dims", Shape, "x")]),
};

export const sequenceCases = [
  spec(SequenceEmpty, "holds float32 by default", { inputs: [], expected: [empty] }),
  spec(SequenceEmpty, "takes a type", {
    attributes: { dtype: 7 },
    inputs: [],
    expected: [emptySequence("int64")],
  }),

  spec(SequenceConstruct, "takes tensors of any shapes", { inputs: [a, b, c], expected: [items] }),
  spec(SequenceConstruct, "keeps float16", {
    inputs: [float16([0.1])],
    expected: [sequence(float16([0.1]))],
  }),
  spec(SequenceConstruct, "refuses mixed types", { inputs: [a, int64(1)], error: /same type/ }),

  spec(SequenceLength, "counts the items", { inputs: [items], expected: [int64(3)] }),
  spec(SequenceLength, "is 0 for an empty sequence", { inputs: [empty], expected: [int64(0)] }),
  spec(SequenceLength, "refuses a tensor", { inputs: [b], error: /needs a sequence/ }),

  spec(SequenceAt, "picks an item", { inputs: [items, int32(1)], expected: [b] }),
  spec(SequenceAt, "counts from the end", { inputs: [items, int64(-3)], expected: [a] }),
  spec(SequenceAt, "refuses a position past the end", {
    inputs: [items, int64(3)],
    error: /position 3 is out of range/,
  }),
  spec(SequenceAt, "refuses several positions", {
    inputs: [items, int64([0, 1])],
    error: /one element/,
  }),

  spec(SequenceInsert, "appends by default", {
    inputs: [items, added],
    expected: [sequence(a, b, c, added)],
  }),
  spec(SequenceInsert, "inserts before the last item at -1", {
    inputs: [items, added, int64(-1)],
    expected: [sequence(a, b, added, c)],
  }),
  spec(SequenceInsert, "takes the length as a position", {
    inputs: [empty, added, int32(0)],
    expected: [sequence(added)],
  }),
  spec(SequenceInsert, "refuses a position before the start", {
    inputs: [items, added, int64(-4)],
    error: /out of range/,
  }),
  spec(SequenceInsert, "refuses another type", {
    inputs: [items, int64(1)],
    error: /type of the sequence's items/,
  }),

  spec(SequenceErase, "drops the last item by default", {
    inputs: [items],
    expected: [sequence(a, b)],
  }),
  spec(SequenceErase, "counts from the end", {
    inputs: [items, int64(-2)],
    expected: [sequence(a, c)],
  }),
  spec(SequenceErase, "refuses an empty sequence", {
    inputs: [empty],
    error: /out of range for a sequence of 0/,
  }),

  spec(SplitToSequence, "cuts single entries by default", {
    inputs: [ramp(2, 2)],
    expected: [sequence(ramp(1, 2), float32([3, 4], [1, 2]))],
  }),
  spec(SplitToSequence, "drops the axis", {
    attributes: { axis: -1, keepdims: 0 },
    inputs: [ramp(2, 2)],
    expected: [sequence(float32([1, 3]), float32([2, 4]))],
  }),
  spec(SplitToSequence, "cuts chunks, and then ignores keepdims", {
    attributes: { keepdims: 0 },
    inputs: [string(["a", "b", "c"]), int32(2)],
    expected: [sequence(string(["a", "b"]), string(["c"]))],
  }),
  spec(SplitToSequence, "takes a list of sizes", {
    inputs: [ramp(3), int64([1, 0, 2])],
    expected: [sequence(ramp(1), ramp(0), float32([2, 3]))],
  }),
  spec(SplitToSequence, "finds nothing in an empty axis", { inputs: [c], expected: [empty] }),
  spec(SplitToSequence, "refuses sizes that do not add up", {
    inputs: [ramp(3), int64([1, 1])],
    error: /add up to 2/,
  }),
  spec(SplitToSequence, "refuses a negative size", {
    inputs: [ramp(3), int64([4, -1])],
    error: /negative/,
  }),
  spec(SplitToSequence, "refuses chunks of 0", { inputs: [ramp(3), int64(0)], error: /positive/ }),

  spec(ConcatFromSequence, "joins along an axis", {
    attributes: { axis: -1 },
    inputs: [sequence(ramp(2, 1), ramp(2, 0), ramp(2, 2))],
    expected: [float32([1, 1, 2, 2, 3, 4], [2, 3])],
  }),
  spec(ConcatFromSequence, "stacks along a new last axis", {
    attributes: { axis: -1, new_axis: 1 },
    inputs: [sequence(int64([1, 2]), int64([3, BIG + 1n]))],
    expected: [int64([1, 3, 2, BIG + 1n], [2, 2])],
  }),
  spec(ConcatFromSequence, "stacks scalars", {
    attributes: { axis: 0, new_axis: 1 },
    inputs: [sequence(float16(0.1), float16(2))],
    expected: [float16([0.1, 2])],
  }),
  spec(ConcatFromSequence, "refuses other ranks", {
    attributes: { axis: 0 },
    inputs: [sequence(b, c)],
    error: /cannot be joined/,
  }),
  spec(ConcatFromSequence, "refuses an empty sequence", {
    attributes: { axis: 0 },
    inputs: [empty],
    error: /is empty/,
  }),

  spec(SequenceMap, "gives a tensor to every call", {
    attributes: adding,
    inputs: [sequence(a, b), float32(10)],
    expected: [sequence(float32(17), float32([11, 12])), sequence(int64([]), int64([2]))],
  }),
  spec(SequenceMap, "pairs the items of sequences", {
    attributes: adding,
    inputs: [sequence(a, b), sequence(b, b)],
    expected: [sequence(float32([8, 9]), float32([2, 4]))],
  }),
  spec(SequenceMap, "maps nothing to nothing", {
    attributes: adding,
    inputs: [empty, a],
    expected: [empty, emptySequence("int64")],
  }),
  spec(SequenceMap, "refuses sequences of different lengths", {
    attributes: adding,
    inputs: [items, sequence(a)],
    error: /same length/,
  }),
];
