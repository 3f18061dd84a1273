import {
  Identity,
  If,
  Neg,
  Optional,
  SequenceConstruct,
  SequenceEmpty,
} from "@sardonyx/core/operators";
import type { Operator } from "@sardonyx/core/plugin";
import { body, node } from "../bodies.ts";
import { spec } from "../spec.ts";
import { bool, emptySequence, float32, none, ramp, sequence, some } from "../tensors.ts";

/** A branch of one node, which may read the constants "pair" and "row". */
function branch(operator: Operator, inputs: string, attributes?: { type: string }) {
  return body("", "result", [node("result", operator, inputs, attributes)], {
    pair: ramp(2),
    row: ramp(1, 3),
  });
}

const attributes = { then_branch: branch(Neg, "pair"), else_branch: branch(Identity, "row") };
const sequences = {
  then_branch: branch(SequenceConstruct, "pair row"),
  else_branch: branch(SequenceEmpty, ""),
};
const optionals = {
  then_branch: branch(Optional, "pair"),
  else_branch: branch(Optional, "", { type: "float32" }),
};

export const controlCases = [
  spec(If, "takes the first branch", {
    attributes,
    inputs: [bool(1)],
    expected: [float32([-1, -2])],
  }),
  spec(If, "takes the second branch, of another shape", {
    attributes,
    inputs: [bool([0])],
    expected: [ramp(1, 3)],
  }),
  spec(If, "refuses several conditions", {
    attributes,
    inputs: [bool([1, 1])],
    error: /one element/,
  }),
  spec(If, "gives a sequence", {
    attributes: sequences,
    inputs: [bool(1)],
    expected: [sequence(ramp(2), ramp(1, 3))],
  }),
  spec(If, "gives an empty sequence", {
    attributes: sequences,
    inputs: [bool(0)],
    expected: [emptySequence("float32")],
  }),
  spec(If, "gives an optional", {
    attributes: optionals,
    inputs: [bool(1)],
    expected: [some(ramp(2))],
  }),
  spec(If, "gives an empty optional beside a plain branch", {
    attributes: { ...optionals, then_branch: attributes.then_branch },
    inputs: [bool(0)],
    expected: [none("float32")],
  }),
  spec(If, "refuses branches of different types", {
    attributes: { ...attributes, else_branch: sequences.else_branch },
    inputs: [bool(1)],
    error: /one branch gives \(float32\), the other \(sequence<float32>\)/,
  }),
];
