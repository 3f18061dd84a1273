import { onnx } from "../generated/onnx.js";
import { each, type OldNode, type Upgrades } from "./old-node.ts";

function clipBounds(node: OldNode): void {
  for (const [index, name] of ["min", "max"].entries()) {
    const bound = node.take(name, "number");
    if (bound !== undefined) node.addInput(index + 1, node.floatsLike(node.input(0), [bound]));
  }
}

function castTypeName(node: OldNode): void {
  const { to } = node.attributes;
  if (typeof to !== "string") return;
  // A name that is unknown stays, for core to refuse.
  const code =
    onnx.TensorProto.DataType[to.toUpperCase() as keyof typeof onnx.TensorProto.DataType];
  if (typeof code === "number") node.attributes.to = code;
}

function seluDefaults({ attributes }: OldNode): void {
  attributes.alpha ??= Math.fround(1.6732);
  attributes.gamma ??= Math.fround(1.0507);
}

const reducedAxes = (node: OldNode) => node.moveToInput("axes", 1);

export const mathsUpgrades: Upgrades = {
  Cast: [[6, castTypeName]],
  Clip: [[11, clipBounds]],
  DFT: [[20, (node) => node.addInput(2, node.int(node.take("axis", "integer") ?? 1))]],
  ...each("ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceSumSquare", [18, reducedAxes]),
  ...each("ReduceMax ReduceMean ReduceMin ReduceProd", [18, reducedAxes]),
  ReduceSum: [[13, reducedAxes]],
  Selu: [[6, seluDefaults]],
  TopK: [[10, (node) => node.addInput(1, node.ints([node.takeRequired("k", "integer")]))]],
};
