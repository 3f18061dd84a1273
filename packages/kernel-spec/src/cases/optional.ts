import { Optional, OptionalGetElement, OptionalHasElement } from "@sardonyx/core/operators";
import { spec } from "../spec.ts";
import { bool, emptySequence, float16, none, ramp, sequence, some } from "../tensors.ts";

export const optionalCases = [
  spec(Optional, "wraps a tensor", { inputs: [float16([0.1])], expected: [some(float16([0.1]))] }),
  spec(Optional, "wraps a sequence", {
    inputs: [sequence(ramp(2))],
    expected: [some(sequence(ramp(2)))],
  }),
  spec(Optional, "is empty without an input", {
    attributes: { type: "sequence<int64>" },
    inputs: [],
    expected: [none("sequence<int64>")],
  }),
  spec(Optional, "needs an input or a type", { inputs: [], error: /needs an input/ }),

  spec(OptionalHasElement, "counts an empty sequence as an element", {
    inputs: [some(emptySequence("float32"))],
    expected: [bool(1)],
  }),
  spec(OptionalHasElement, "is true of a plain tensor", { inputs: [ramp(0)], expected: [bool(1)] }),
  spec(OptionalHasElement, "is false of an empty optional", {
    inputs: [none("float32")],
    expected: [bool(0)],
  }),
  spec(OptionalHasElement, "is false without an input", {
    inputs: [undefined],
    expected: [bool(0)],
  }),

  spec(OptionalGetElement, "unwraps a sequence", {
    inputs: [some(sequence(ramp(2)))],
    expected: [sequence(ramp(2))],
  }),
  spec(OptionalGetElement, "passes a plain tensor on", { inputs: [ramp(2)], expected: [ramp(2)] }),
  spec(OptionalGetElement, "refuses an empty optional", {
    inputs: [none("float32")],
    error: /optional is empty/,
  }),
];
