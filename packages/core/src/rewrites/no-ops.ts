import type { Rewrite } from "../graph/edit.ts";
import { isA } from "../graph/operator.ts";
import { isUsed } from "../graph/typed-graph.ts";
import { unwidened } from "../operators/attention-parts.ts";
import { Cast } from "../operators/cast.ts";
import { Expand, Transpose } from "../operators/movement.ts";
import { Dropout, Shape } from "../operators/shape.ts";
import { Tensor } from "../tensor/tensor.ts";

/**
 * Removes a Cast to the same type or back to float16, a Transpose that moves nothing, and a Dropout
 * that is not training.
 */
export const dropNoOp: Rewrite = (node, build) => {
  const [x] = node.inputs;
  if (isA(node, Cast)) {
    return [node.inputs[0], unwidened(node.inputs[0])].find(
      ({ type }) => type === node.attributes.to,
    );
  }
  if (isA(node, Transpose)) {
    return node.attributes.perm?.every((axis, index) => axis === index) ? x : undefined;
  }
  if (!isA(node, Dropout)) return undefined;
  const training = node.inputs[2];
  if (training && training.constant?.data[0] !== 0) return undefined;
  if (!isUsed(node.outputs[1])) return x;
  const mask = build.op(Expand, [
    build.constant(new Tensor("bool", [true], [])),
    build.op(Shape, [x]),
  ]);
  return [x, mask];
};
