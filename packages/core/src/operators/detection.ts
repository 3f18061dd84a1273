import { check } from "../errors.ts";
import { choice, flag, float, int, ints } from "../graph/attributes.ts";
import { FLOAT, input, like, optional } from "../graph/inputs.ts";
import { defineOperator, type Operand } from "../graph/operator.ts";
import { type Dims, differ, sizeOf, UNKNOWN } from "../tensor/dims.ts";
import { checkShape } from "./operands.ts";

function regionDims(x: Operand, rois: Operand, pooled: Dims): Dims[] {
  check(x.dims.length === 4, "the input must have rank 4");
  check(
    pooled.length === 2 && pooled.every((size) => size >= 1),
    "the output needs a height and a width of 1 or more",
  );
  return [[rois.dims[0], x.dims[1], ...pooled]];
}

export const MaxRoiPool = defineOperator("MaxRoiPool", {
  attributes: { pooled_shape: ints(), spatial_scale: float(1) },
  inputs: [input("X", FLOAT), input("rois", like("X"))],
  shapes([x, rois], { pooled_shape }) {
    checkShape(rois, [UNKNOWN, 5], "rois");
    return regionDims(x, rois, pooled_shape);
  },
});

const MAX_SAMPLING_RATIO = 1024;

export const RoiAlign = defineOperator("RoiAlign", {
  attributes: {
    coordinate_transformation_mode: choice(["half_pixel", "output_half_pixel"], "half_pixel"),
    mode: choice(["avg", "max"], "avg"),
    output_height: int(1),
    output_width: int(1),
    sampling_ratio: int(0),
    spatial_scale: float(1),
  },
  inputs: [input("X", FLOAT), input("rois", like("X")), input("batch_indices", ["int64"])],
  shapes([x, rois, images], { output_height, output_width, sampling_ratio }) {
    const fits = sampling_ratio >= 0 && sampling_ratio <= MAX_SAMPLING_RATIO;
    check(fits, () => `sampling_ratio ${sampling_ratio} is not from 0 to ${MAX_SAMPLING_RATIO}`);
    checkShape(rois, [UNKNOWN, 4], "rois");
    checkShape(images, [rois.dims[0]], "batch_indices");
    return regionDims(x, rois, [output_height, output_width]);
  },
});

export const NonMaxSuppression = defineOperator("NonMaxSuppression", {
  attributes: { center_point_box: flag(false) },
  inputs: [
    input("boxes", FLOAT),
    input("scores", FLOAT),
    optional("max_output_boxes_per_class", ["int64"]),
    optional("iou_threshold", FLOAT),
    optional("score_threshold", FLOAT),
  ],
  isDynamic: true,
  types: () => ["int64"],
  shapes([boxes, scores, ...limits]) {
    checkShape(boxes, [UNKNOWN, UNKNOWN, 4], "boxes");
    checkShape(scores, [boxes.dims[0], UNKNOWN, boxes.dims[1]], "scores");
    const areScalars = limits.every((limit) => !limit || !differ(sizeOf(limit.dims), 1));
    check(areScalars, "the box count and the thresholds must each be one value");
    return [[UNKNOWN, 3]];
  },
});
