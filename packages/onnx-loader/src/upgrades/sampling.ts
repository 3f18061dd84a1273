import { Tensor } from "@sardonyx/core";
import { numbersOf } from "@sardonyx/core/plugin";
import { type OldNode, REMOVED, type Upgrades } from "./old-node.ts";

function modernModeName({ attributes }: OldNode): void {
  if (attributes.mode === "bilinear") attributes.mode = "linear";
  if (attributes.mode === "bicubic") attributes.mode = "cubic";
}

function upsampleAxisScales(node: OldNode): void {
  if (node.attributes.scales) return;
  node.attributes.scales = [
    1,
    1,
    node.takeRequired("height_scale", "number"),
    node.takeRequired("width_scale", "number"),
  ];
}

function upsampleScalesInput(node: OldNode): void {
  node.addInput(1, node.constant(new Tensor("float32", node.takeRequired("scales", "numbers"))));
}

function asymmetric(nearest_mode: "floor" | "ceil") {
  return { coordinate_transformation_mode: "asymmetric", nearest_mode };
}

function upsampleToResize(node: OldNode): void {
  modernModeName(node);
  node.become("Resize", [node.input(0), "", node.input(1)], asymmetric("floor"));
}

/**
 * The specification left the rounding open. onnxruntime rounds down on an axis that grows, and up
 * on one that shrinks.
 */
function firstResize(node: OldNode): void {
  const [x, scales] = [node.input(0), node.input(1)];
  const fixed = node.draft.fixedValueOf(scales);
  const known = fixed && numbersOf(fixed);
  const isNearest = (node.attributes.mode ?? "nearest") === "nearest";
  if (!isNearest || known?.every((scale) => scale >= 1)) upsampleToResize(node);
  else if (known?.every((scale) => scale <= 1)) {
    node.become("Resize", [x, "", scales], asymmetric("ceil"));
  } else {
    const one = node.constant(new Tensor("float32", [1]));
    const shrunk = node.op("Resize", [x, "", node.op("Min", [scales, one])], asymmetric("ceil"));
    node.become("Resize", [shrunk, "", node.op("Max", [scales, one])], asymmetric("floor"));
  }
}

function roiWithoutShift({ attributes }: OldNode): void {
  attributes.coordinate_transformation_mode ??= "output_half_pixel";
}

export const samplingUpgrades: Upgrades = {
  GridSample: [[20, modernModeName]],
  Resize: [[11, firstResize]],
  RoiAlign: [[16, roiWithoutShift]],
  Upsample: [
    [7, upsampleAxisScales],
    [9, upsampleScalesInput],
    [REMOVED, upsampleToResize],
  ],
};
