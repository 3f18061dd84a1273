import type { Rewrite } from "../graph/edit.ts";
import { isA } from "../graph/operator.ts";
import { Conv } from "../operators/convolution.ts";
import { Pad } from "../operators/movement.ts";
import { numbersOf } from "../tensor/elements.ts";
import { scalarOf } from "./pattern.ts";

/**
 * Makes a Pad with zeros, which converters from TensorFlow put before a Conv, into the Conv's own
 * padding.
 */
export const foldPadIntoConv: Rewrite = (node, build) => {
  if (!isA(node, Conv) || node.attributes.auto_pad.startsWith("SAME")) return undefined;
  const [padded, weights, bias] = node.inputs;
  const pad = padded.producer;
  if (
    !isA(pad, Pad) ||
    pad.attributes.mode !== "constant" ||
    padded.isOutput ||
    padded.readers.size > 1
  ) {
    return undefined;
  }
  const [x, amounts, value, axes] = pad.inputs;
  const rank = weights.dims?.length;
  if (!rank || axes || amounts.constant?.size !== 2 * rank || (value && scalarOf(value) !== 0)) {
    return undefined;
  }

  const all = numbersOf(amounts.constant);
  const isSpatial = (index: number) => index % rank >= 2;
  if (all.some((amount, index) => amount < 0 || (amount > 0 && !isSpatial(index)))) {
    return undefined;
  }
  const present = node.attributes.auto_pad === "NOTSET" ? node.attributes.pads : undefined;
  const pads = all
    .filter((_, index) => isSpatial(index))
    .map((amount, index) => amount + (present?.[index] ?? 0));
  return build.op(Conv, [x, weights, bias], { ...node.attributes, auto_pad: "NOTSET", pads });
};
