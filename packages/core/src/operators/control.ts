import { check } from "../errors.ts";
import { graph } from "../graph/attributes.ts";
import { BOOL, input } from "../graph/inputs.ts";
import { defineOperator } from "../graph/operator.ts";
import { commonDims } from "../tensor/dims.ts";
import type { Tensor } from "../tensor/tensor.ts";
import { checkSingle, plainTypeOf } from "./containers.ts";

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
      `${ifTrue.map(plainTypeOf)}` === `${ifFalse.map(plainTypeOf)}`,
      () => `one branch gives (${ifTrue.join(", ")}), the other (${ifFalse.join(", ")})`,
    );
    // A result is optional if either branch says so.
    return ifTrue.map((type, index) => (type === plainTypeOf(type) ? ifFalse[index] : type));
  },
  looseShapes([condition], _, { bodies: { then_branch, else_branch } }) {
    checkSingle(condition, "the condition");
    return then_branch.outputs.map(({ dims }, index) =>
      commonDims([dims, else_branch.outputs[index].dims]),
    );
  },
  async control([handle], _, { read, call }) {
    const condition = (await read(handle)) as Tensor;
    checkSingle(condition, "the condition");
    return call(condition.data[0] ? "then_branch" : "else_branch", []);
  },
});
