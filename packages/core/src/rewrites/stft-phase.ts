// PyTorch exports atan2(y, x) with the test `y > 0`, so on the negative axis it gives -pi, where
// PyTorch gives +pi. Bin 0 of a real signal lies exactly there whenever its sum is negative.
// Vocoders were trained on +pi, and get that from onnxruntime, whose transform leaves a little
// noise. So for the phase of an STFT, the test becomes `y >= 0`.

import type { Rewrite } from "../graph/edit.ts";
import type { Value } from "../graph/typed-graph.ts";
import { Add, Div, Sub } from "../operators/arithmetic.ts";
import { Gather } from "../operators/gather.ts";
import { Greater, GreaterOrEqual, Where } from "../operators/logic.ts";
import { Atan } from "../operators/maths.ts";
import { named, op, scalar } from "./pattern.ts";

const y = named("y");
const angle = op(Atan, op(Div, y, named("x")));
const leftHalfPlane = op(
  Where,
  op(Greater, y, named("zero", scalar(0))),
  op(Add, angle, scalar(Math.PI)),
  op(Sub, angle, scalar(Math.PI)),
);

/** STFT goes by its name, since an app that lacks the operator need not hold its definition. */
function isPartOfSpectrum(value: Value | undefined): boolean {
  const node = value?.producer;
  if (!node) return false;
  const { operator, inputs } = node;
  return (
    operator.name === "STFT" ||
    ((!!operator.view || operator === Gather) && isPartOfSpectrum(inputs[0]))
  );
}

export const closeStftPhaseAtPi: Rewrite = (node, build) => {
  if (node.operator !== Where) return undefined;
  const [match] = leftHalfPlane(node.outputs[0], { values: {}, nodes: [] });
  if (!match || !isPartOfSpectrum(match.values.y)) return undefined;
  const isAbove = build.op(GreaterOrEqual, [match.values.y, match.values.zero]);
  return build.op(Where, node.inputs.with(0, isAbove));
};
