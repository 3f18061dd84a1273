import { expect, test } from "bun:test";
import { InferenceSession, registerBackend } from "@sardonyx/core";
import {
  ExpertMatMul,
  GatedAdd,
  GatedDeltaNet,
  MicrosoftCausalConvWithState,
  MoE,
  QMoE,
} from "@sardonyx/core/internal";
import { modelOf } from "../../kernel-spec/src/run-spec.ts";
import { type SpecCase, spec } from "../../kernel-spec/src/spec.ts";
import { bytes, int32, int64, mixed, ramp } from "../../kernel-spec/src/tensors.ts";
import { cpuBackend } from "../src/index.ts";

registerBackend(cpuBackend);

const error = /is not supported/;
/** Each title is the feature that the message must name. */
const REFUSED = [
  spec(MicrosoftCausalConvWithState, "ndim other than 1", {
    attributes: { ndim: 2 },
    inputs: [mixed(1, 1, 3, 3), mixed(1, 1, 2, 2)],
    error,
  }),
  spec(GatedDeltaNet, "cu_seqlens", {
    attributes: { update_rule: "linear" },
    inputs: [mixed(3, 1, 2), mixed(3, 1, 2), mixed(3, 1, 2), int32([0, 1, 3])],
    error,
  }),
  spec(GatedDeltaNet, "state_update", {
    attributes: { update_rule: "linear", state_update_capacity: 2 },
    inputs: [mixed(1, 1, 1, 2), mixed(1, 1, 1, 2), mixed(1, 1, 1, 2)],
    error,
  }),
  spec(GatedAdd, "gate_weight", {
    inputs: [mixed(1, 2), mixed(1, 2), mixed(1, 2), mixed(2, 1)],
    error,
  }),
  spec(MoE, "use_sparse_mixer", {
    attributes: { k: 2, use_sparse_mixer: 1 },
    inputs: [mixed(2, 2), mixed(2, 3), mixed(3, 2, 2), undefined, mixed(3, 2, 2)],
    error,
  }),
  spec(QMoE, 'quant_type "fp4"', {
    attributes: { quant_type: "fp4", activation_type: "swiglu", swiglu_fusion: 1 },
    inputs: [
      mixed(2, 4),
      mixed(2, 3),
      bytes(3, 8, 2),
      ramp(3, 8),
      mixed(3, 8),
      bytes(3, 4, 2),
      ramp(3, 4),
    ],
    error,
  }),
  spec(QMoE, "weights_prepacked", {
    attributes: { weights_prepacked: 1, activation_type: "swiglu", swiglu_fusion: 1 },
    inputs: [
      mixed(2, 4),
      mixed(2, 3),
      bytes(3, 8, 2),
      ramp(3, 8),
      mixed(3, 8),
      bytes(3, 4, 2),
      ramp(3, 4),
    ],
    error,
  }),
];

const create = (testCase: SpecCase) =>
  InferenceSession.create(modelOf(testCase, "constant").graph, { backends: ["cpu"] });

for (const testCase of REFUSED) {
  test(`${testCase.operator.name} refuses ${testCase.title}`, async () => {
    const message = expect.stringContaining(`${testCase.title} is not supported`);
    await expect(create(testCase)).rejects.toMatchObject({ code: "UNSUPPORTED_MODEL", message });
  });
}

test("a model cannot name ExpertMatMul", async () => {
  const named = spec(ExpertMatMul, "", {
    inputs: [mixed(1, 1, 2), int64([0], [1, 1]), mixed(1, 2, 2)],
    error,
  });
  await expect(create(named)).rejects.toMatchObject({ code: "UNSUPPORTED_MODEL" });
});
