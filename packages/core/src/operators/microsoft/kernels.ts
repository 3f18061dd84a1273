// What PyTorch and tf2onnx write for operators that the standard lacks, and that need a kernel of
// their own.

import { check } from "../../errors.ts";
import { choice, float } from "../../graph/attributes.ts";
import { FLOAT, INDEX, input, like, parameter } from "../../graph/inputs.ts";
import { defineOperator } from "../../graph/operator.ts";
import { differ, sizeOf, UNKNOWN } from "../../tensor/dims.ts";
import { numbersOf } from "../../tensor/elements.ts";
import { checkCount, checkShape } from "../operands.ts";
import { domain } from "./parts.ts";

export const Inverse = defineOperator("Inverse", {
  domain,
  inputs: [input("X", FLOAT)],
  shapes([{ dims }]) {
    const [rows, columns] = dims.slice(-2);
    check(dims.length >= 2 && !differ(rows, columns), "X must be a stack of square matrices");
    return [dims];
  },
});

/** TensorFlow's, on channels-first images. A region is top, left, bottom and right, from 0 to 1. */
export const CropAndResize = defineOperator("CropAndResize", {
  domain,
  attributes: { extrapolation_value: float(0), mode: choice(["bilinear", "nearest"], "bilinear") },
  inputs: [
    input("X", FLOAT),
    input("rois", like("X")),
    input("batch_indices", INDEX),
    parameter(input("crop_size", INDEX)),
  ],
  shapes([x, rois, images, size]) {
    check(x.dims.length === 4, "the input must have rank 4");
    checkShape(rois, [UNKNOWN, 4], "rois");
    checkShape(images, [rois.dims[0]], "batch_indices");
    checkCount(size, 2, "crop_size");
    return [
      [rois.dims[0], x.dims[1], ...(size.constant ? numbersOf(size.constant) : [UNKNOWN, UNKNOWN])],
    ];
  },
});

/**
 * The cheapest path through a matrix of costs, as its rows and its columns. Whisper times its words
 * with it.
 */
export const DynamicTimeWarping = defineOperator("DynamicTimeWarping", {
  domain,
  inputs: [input("input", ["float32"])],
  isDynamic: true,
  types: () => ["int32"],
  shapes([{ dims }]) {
    const isMatrix = dims.length === 2 || (dims.length === 3 && !differ(dims[0], 1));
    check(isMatrix && sizeOf(dims) !== 0, "the input must be one matrix that is not empty");
    return [[2, UNKNOWN]];
  },
});
