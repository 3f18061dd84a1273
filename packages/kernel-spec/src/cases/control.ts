import type { Graph, Tensor } from "@sardonyx/core";
import { Identity, If, Neg } from "@sardonyx/core/operators";
import type { Operator } from "@sardonyx/core/plugin";
import { spec } from "../spec.ts";
import { bool, float32, ramp } from "../tensors.ts";

/** A branch that applies an operator to a constant. */
function branch(operator: Operator, operand: Tensor): Graph {
  return {
    inputs: [],
    outputs: [{ name: "result" }],
    constants: new Map([["operand", operand]]),
    nodes: [{ operator: operator.name, inputs: ["operand"], outputs: ["result"] }],
  };
}

const attributes = { then_branch: branch(Neg, ramp(2)), else_branch: branch(Identity, ramp(1, 3)) };

export const controlCases = [
  spec(If, "takes the first branch", { attributes, inputs: [bool(1)], expected: [float32([-1, -2])] }),
  spec(If, "takes the second branch, of another shape", { attributes, inputs: [bool([0])], expected: [ramp(1, 3)] }),
  spec(If, "refuses several conditions", { attributes, inputs: [bool([1, 1])], error: /one element/ }),
];
