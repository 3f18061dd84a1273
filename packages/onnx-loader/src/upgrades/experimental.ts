import { Tensor } from "@sardonyx/core";
import { type OldNode, REMOVED, type Upgrades } from "./old-node.ts";

const END_OF_AXIS = 2n ** 63n - 1n;

/** Takes a number attribute, as a constant of the input's type. */
function takeScalar(node: OldNode, name: string, fallback: number): string {
  return node.floatsLike(node.input(0), [node.take(name, "number") ?? fallback]);
}

function affine(node: OldNode): void {
  node.become("Add", [
    node.op("Mul", [node.input(0), takeScalar(node, "alpha", 1)]),
    takeScalar(node, "beta", 0),
  ]);
}

function imageScaler(node: OldNode): void {
  const bias = node.take("bias", "numbers");
  const perChannel = bias?.length ? bias : [0];
  const scaled = node.op("Mul", [node.input(0), takeScalar(node, "scale", 1)]);
  node.become("Add", [
    scaled,
    node.floatsLike(node.input(0), perChannel, [perChannel.length, 1, 1]),
  ]);
}

/** `alpha * activation(beta * x)`. */
function scaledActivation(activation: string) {
  return (node: OldNode) => {
    const stretched = node.op("Mul", [node.input(0), takeScalar(node, "beta", 1)]);
    node.become("Mul", [node.op(activation, [stretched]), takeScalar(node, "alpha", 1)]);
  };
}

/** `scale` is the height and width to keep, and takes the place of the bottom and right borders. */
function crop(node: OldNode): void {
  const border = node.takeRequired("border", "integers").map(Number);
  const kept = node.take("scale", "integers")?.map(Number) ?? [];
  if (
    border.length !== 4 ||
    ![0, 2].includes(kept.length) ||
    [...border, ...kept].some((size) => size < 0)
  ) {
    throw node.fault("border must have 4 sizes, and scale 2");
  }
  const [left, top, right, bottom] = border;
  const ends =
    kept.length > 0
      ? [top + kept[0], left + kept[1]]
      : [-bottom || END_OF_AXIS, -right || END_OF_AXIS];
  node.become("Slice", [node.input(0), node.ints([top, left]), node.ints(ends), node.ints([2, 3])]);
}

function constantFill(node: OldNode): void {
  const [x] = node.inputs;
  const isShape = node.take("input_as_shape", "integer");
  const fixedShape = node.take("shape", "integers") ?? [];
  let shape: string;
  if (!x) shape = node.ints(fixedShape);
  else shape = isShape ? node.op("Cast", [x], { to: "int64" }) : node.op("Shape", [x]);
  const extra = node.ints(node.take("extra_shape", "integers") ?? []);
  const value = node.constant(new Tensor("float32", [node.take("value", "number") ?? 0], []));
  const typed = node.op("Cast", [value], { to: node.take("dtype", "integer") ?? "float32" });
  node.become("Expand", [typed, node.op("Concat", [shape, extra], { axis: 0 })]);
}

/**
 * Operators that ONNX 1.5 dropped. Exports from Caffe2, Core ML and early PyTorch hold them, under
 * any opset.
 */
export const experimentalUpgrades: Upgrades = {
  Affine: [[REMOVED, affine]],
  ConstantFill: [[REMOVED, constantFill]],
  Crop: [[REMOVED, crop]],
  DynamicSlice: [[REMOVED, (node) => node.become("Slice", node.inputs)]],
  ImageScaler: [[REMOVED, imageScaler]],
  ParametricSoftplus: [[REMOVED, scaledActivation("Softplus")]],
  Scale: [[REMOVED, (node) => node.become("Mul", [node.input(0), takeScalar(node, "scale", 1)])]],
  ScaledTanh: [[REMOVED, scaledActivation("Tanh")]],
};
