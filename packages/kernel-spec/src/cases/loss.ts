import { NegativeLogLikelihoodLoss, SoftmaxCrossEntropyLoss } from "@sardonyx/core/extra-operators";
import { spec } from "../spec.ts";
import { float32, INF, int32, int64, NAN, ramp } from "../tensors.ts";

const { LN2 } = Math;

export const lossCases = [
  spec(NegativeLogLikelihoodLoss, "divides by the sum of the weights", {
    inputs: [ramp(2, 2), int64([1, 0]), float32([1, 3])],
    expected: [float32(-9 / 4)],
  }),
  spec(NegativeLogLikelihoodLoss, "gives each position its loss, and an ignored one 0", {
    attributes: { reduction: "none", ignore_index: -100 },
    inputs: [ramp(2, 2, 2), int32([1, 0, -100, 1], [2, 2])],
    expected: [float32([-3, -2, 0, -8], [2, 2])],
  }),
  spec(NegativeLogLikelihoodLoss, "leaves an ignored infinity out of the sum", {
    attributes: { reduction: "sum", ignore_index: 0 },
    inputs: [float32([-INF, -1, -2, -3], [2, 2]), int64([0, 1])],
    expected: [float32(3)],
  }),
  spec(NegativeLogLikelihoodLoss, "has no mean if all is ignored", {
    attributes: { ignore_index: 1 },
    inputs: [ramp(1, 2), int64([1])],
    expected: [float32(NAN)],
  }),
  spec(NegativeLogLikelihoodLoss, "refuses a negative label", {
    inputs: [ramp(1, 2), int64([-1])],
    error: /out of range/,
  }),

  spec(SoftmaxCrossEntropyLoss, "takes large scores, and gives the log-probabilities", {
    inputs: [float32([1000, 1000, 0, 200], [2, 2]), int64([1, 0])],
    expected: [float32((LN2 + 200) / 2), float32([-LN2, -LN2, -200, 0], [2, 2])],
  }),
  spec(SoftmaxCrossEntropyLoss, "refuses too few labels", {
    inputs: [ramp(2, 2), int64([0])],
    error: /labels/,
  }),
];
