import type { Rewrite } from "../graph/edit.ts";
import { isA } from "../graph/operator.ts";
import type { Value } from "../graph/typed-graph.ts";
import { LogSoftmax, Softmax } from "../operators/activation.ts";
import { Flatten, Reshape, Shape } from "../operators/shape.ts";
import { sameDims } from "../tensor/dims.ts";
import { numbersOf } from "../tensor/elements.ts";

function isShapeOf({ constant, producer }: Value, x: Value): boolean {
  if (constant) return sameDims(numbersOf(constant), x.dims ?? []);
  const isWhole =
    isA(producer, Shape) &&
    producer.attributes.start === 0 &&
    producer.attributes.end === undefined;
  return isWhole && producer.inputs[0] === x;
}

/**
 * Before opset 13, a Softmax flattened its input. Where it was over the last axis that changes
 * nothing, but it hides an attention from the backends.
 */
export const unflattenSoftmax: Rewrite = (node, build) => {
  if (!isA(node, Reshape) || !node.attributes.allowzero) return undefined;
  const [{ producer: softmax, isOutput, readers }, shape] = node.inputs;
  if (!(isA(softmax, Softmax) || isA(softmax, LogSoftmax)) || isOutput || readers.size > 1) {
    return undefined;
  }
  const flatten = softmax.inputs[0].producer;
  if (!isA(flatten, Flatten) || Math.abs(softmax.attributes.axis) !== 1) return undefined;
  const [x] = flatten.inputs;
  const isOverLastAxis = x.dims && [-1, x.dims.length - 1].includes(flatten.attributes.axis);
  return isOverLastAxis && isShapeOf(shape, x)
    ? build.op(softmax.operator, [x], { axis: -1 })
    : undefined;
};
