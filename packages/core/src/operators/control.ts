import { check } from "../errors.ts";
import type { Value } from "../graph/typed-graph.ts";
import { type Dims, differ, sizeOf, UNKNOWN } from "../tensor/dims.ts";
import type { Tensor } from "../tensor/tensor.ts";
import { graph } from "./attributes.ts";
import { defineOperator } from "./define.ts";
import { BOOL, input } from "./inputs.ts";

/** The dims that hold whichever of two values is taken. */
function commonDims({ dims: a }: Value, { dims: b }: Value): Dims | undefined {
  if (!a || !b || a.length !== b.length) return undefined;
  return a.map((size, axis) => (size === b[axis] ? size : UNKNOWN));
}

export const If = defineOperator("If", {
  attributes: { then_branch: graph(), else_branch: graph() },
  inputs: [input("cond", BOOL)],
  outputs: Number.POSITIVE_INFINITY,
  keepsTypes: true,
  types(_, __, { bodies }) {
    const [ifTrue, ifFalse] = [bodies.then_branch, bodies.else_branch].map(({ outputs }) =>
      outputs.map(({ type }) => type),
    );
    check(
      `${ifTrue}` === `${ifFalse}`,
      () => `one branch gives (${ifTrue.join(", ")}), the other (${ifFalse.join(", ")})`,
    );
    return ifTrue;
  },
  shapes([condition], _, { bodies }) {
    check(!differ(sizeOf(condition.dims), 1), "the condition must have one element");
    return bodies.then_branch.outputs.map((output, index) => commonDims(output, bodies.else_branch.outputs[index]));
  },
  run([condition], _, { call }) {
    const { size, data } = condition as Tensor;
    check(size === 1, "the condition must have one element");
    return call(data[0] ? "then_branch" : "else_branch", []);
  },
});
