import { Pad } from "@sardonyx/core/operators";
import { type SpecCase, spec } from "../spec.ts";
import { BIG, filled, float32, INF, int64, ramp, string } from "../tensors.ts";

function pads(mode: string, title: string, amounts: number[], expected: number[]): SpecCase {
  return spec(Pad, title, {
    attributes: { mode },
    inputs: [ramp(3), int64(amounts)],
    expected: [float32(expected)],
  });
}

export const padCases = [
  spec(Pad, "lists every beginning and then every end", {
    inputs: [ramp(1, 2), int64([1, 0, 0, 1])],
    expected: [float32([0, 0, 0, 1, 2, 0], [2, 3])],
  }),
  spec(Pad, "takes a value and a negative axis", {
    inputs: [ramp(2, 1), int64([1, 1]), float32(-INF), int64([-1])],
    expected: [float32([-INF, 1, -INF, -INF, 2, -INF], [2, 3])],
  }),
  spec(Pad, "keeps int64 exact", {
    inputs: [int64([1]), int64([1, 0]), int64(BIG + 1n)],
    expected: [int64([BIG + 1n, 1])],
  }),
  spec(Pad, "pads strings with empty ones", {
    inputs: [string(["a"]), int64([0, 1])],
    expected: [string(["a", ""])],
  }),
  spec(Pad, "pads an empty tensor", {
    inputs: [ramp(0, 2), int64([1, 0, 0, 0]), float32(7)],
    expected: [filled(7, 1, 2)],
  }),
  pads("constant", "crops by a negative amount", [-1, 1], [2, 3, 0]),
  pads("constant", "crops everything", [-1, -2], []),
  pads("reflect", "reflects without repeating the edge", [2, 1], [3, 2, 1, 2, 3, 2]),
  pads("reflect", "reflects more than once", [5, 0], [2, 1, 2, 3, 2, 1, 2, 3]),
  pads("edge", "repeats the edge", [2, 1], [1, 1, 1, 2, 3, 3]),
  pads("wrap", "wraps more than once", [4, 1], [3, 1, 2, 3, 1, 2, 3, 1]),
  pads("wrap", "crops before it wraps", [-1, 2], [2, 3, 2, 3]),
  spec(Pad, "reflects into the corners", {
    attributes: { mode: "reflect" },
    inputs: [ramp(2, 2), int64([1, 1, 0, 0])],
    expected: [float32([4, 3, 4, 2, 1, 2, 4, 3, 4], [3, 3])],
  }),
  spec(Pad, "refuses too few amounts", { inputs: [ramp(2, 2), int64([1, 1])], error: /needs 4/ }),
];
