import {
  And,
  Equal,
  Greater,
  GreaterOrEqual,
  IsInf,
  IsNaN,
  Less,
  LessOrEqual,
  Not,
  Or,
  Where,
  Xor,
} from "@sardonyx/core/operators";
import { spec } from "../spec.ts";
import {
  BIG,
  bool,
  float16,
  float32,
  float64,
  INF,
  int64,
  NAN,
  ramp,
  stored,
  string,
  uint32,
} from "../tensors.ts";

const ordered = [float32([1, 2, 3, NAN, -INF]), float32([2, 2, 2, 2, -INF])];
const truthTable = [bool([0, 1], [2, 1]), bool([0, 1])];

export const logicCases = [
  spec(Equal, "is false for NaN, and true for the two zeros", {
    inputs: [float32([NAN, -0, 1, INF]), float32([NAN, 0, 2, INF])],
    expected: [bool([0, 1, 0, 1])],
  }),
  spec(Equal, "tells int64 values apart above 2^53", {
    inputs: [int64([BIG, BIG + 1n, 0]), int64(BIG)],
    expected: [bool([1, 0, 0])],
  }),
  spec(Equal, "compares strings", {
    inputs: [string(["a", "é", ""]), string("é")],
    expected: [bool([0, 1, 0])],
  }),
  spec(Equal, "compares bools", { inputs: truthTable, expected: [bool([1, 0, 0, 1], [2, 2])] }),
  spec(Less, "is false for NaN", { inputs: ordered, expected: [bool([1, 0, 0, 0, 0])] }),
  spec(Less, "compares uint32 without a sign", {
    inputs: [uint32([2 ** 31, 1]), uint32([1, 2 ** 31])],
    expected: [bool([0, 1])],
  }),
  spec(LessOrEqual, "is false for NaN", { inputs: ordered, expected: [bool([1, 1, 0, 0, 1])] }),
  spec(Greater, "is false for NaN", { inputs: ordered, expected: [bool([0, 0, 1, 0, 0])] }),
  spec(Greater, "tells int64 values apart above 2^53", {
    inputs: [int64([BIG + 1n, BIG, -BIG]), int64(BIG)],
    expected: [bool([1, 0, 0])],
  }),
  spec(GreaterOrEqual, "is false for NaN", { inputs: ordered, expected: [bool([0, 1, 1, 0, 1])] }),
  spec(And, "broadcasts", { inputs: truthTable, expected: [bool([0, 0, 0, 1], [2, 2])] }),
  spec(Or, "broadcasts", { inputs: truthTable, expected: [bool([0, 1, 1, 1], [2, 2])] }),
  spec(Xor, "broadcasts", { inputs: truthTable, expected: [bool([0, 1, 1, 0], [2, 2])] }),
  spec(Not, "inverts", { inputs: [bool([0, 1, 1])], expected: [bool([1, 0, 0])] }),

  spec(Where, "broadcasts all three inputs", {
    inputs: [bool([1, 0], [2, 1]), ramp(3), float32(-1)],
    expected: [float32([1, 2, 3, -1, -1, -1], [2, 3])],
  }),
  spec(Where, "lets nothing through from the side that it does not pick", {
    inputs: [bool([1, 0, 0]), float32([1, NAN, 3]), float32([INF, 2, -INF])],
    expected: [float32([1, 2, -INF])],
  }),
  spec(Where, "keeps int64 exact", {
    inputs: [bool([1, 0]), int64(BIG + 1n), int64([0, -BIG - 1n])],
    expected: [int64([BIG + 1n, -BIG - 1n])],
  }),
  spec(Where, "picks strings", {
    inputs: [bool([0, 1]), string(["a", "b"]), string("c")],
    expected: [string(["c", "b"])],
  }),
  spec(Where, "takes an empty condition", {
    inputs: [bool([]), float32(1), float32(2)],
    expected: [ramp(0)],
  }),

  spec(IsNaN, "finds only NaN", { inputs: [float32([NAN, INF, 0])], expected: [bool([1, 0, 0])] }),
  spec(IsNaN, "reads 8-bit floats", {
    inputs: [stored("float8e4m3fnuz", [0x80, 0x7f])],
    expected: [bool([1, 0])],
  }),
  spec(IsInf, "finds both infinities", {
    inputs: [float16([-INF, INF, NAN, 65504])],
    expected: [bool([1, 1, 0, 0])],
  }),
  spec(IsInf, "leaves out the negative one, and large doubles", {
    attributes: { detect_negative: 0 },
    inputs: [float64([-INF, INF, NAN, 1e300])],
    expected: [bool([0, 1, 0, 0])],
  }),
  spec(IsInf, "leaves out the positive one, in 8 bits", {
    attributes: { detect_positive: 0 },
    inputs: [stored("float8e5m2", [0xfc, 0x7c, 0x7e])],
    expected: [bool([1, 0, 0])],
  }),
];
