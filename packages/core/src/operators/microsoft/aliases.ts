// Operators that onnxruntime had before the standard did, or has under an older name.

import { choice, flag } from "../../graph/attributes.ts";
import {
  ANY_TENSOR,
  FLOAT,
  INDEX,
  input,
  like,
  NUMERIC,
  optional,
  parameter,
} from "../../graph/inputs.ts";
import { defineOperator } from "../../graph/operator.ts";
import { reshape } from "../attention-parts.ts";
import { Cast } from "../cast.ts";
import { GatherND } from "../gather.ts";
import { Range } from "../generate.ts";
import { MatMul } from "../matmul.ts";
import { Pad } from "../movement.ts";
import { GridSample } from "../sampling.ts";
import { Unique } from "../search.ts";
import { Trilu } from "../selection.ts";
import { Unsqueeze } from "../shape.ts";
import { FusedMatMul } from "./fused-layers.ts";
import { alias, expanded } from "./parts.ts";

export const MicrosoftGatherND = alias(GatherND);
export const MicrosoftTrilu = alias(Trilu);
export const TransposeMatMul = alias(FusedMatMul, "TransposeMatMul");

const SAMPLING_MODES = { bilinear: "linear", nearest: "nearest", bicubic: "cubic" } as const;

export const MicrosoftGridSample = defineOperator("GridSample", {
  ...expanded,
  attributes: {
    align_corners: flag(false),
    mode: choice(["bilinear", "nearest", "bicubic"], "bilinear"),
    padding_mode: choice(["zeros", "border", "reflection"], "zeros"),
  },
  inputs: [input("X", NUMERIC), input("Grid", FLOAT)],
  expand(build, inputs, attributes) {
    return [build.op(GridSample, inputs, { ...attributes, mode: SAMPLING_MODES[attributes.mode] })];
  },
});

export const MicrosoftPad = defineOperator("Pad", {
  ...expanded,
  attributes: { mode: choice(["constant", "reflect", "edge"], "constant") },
  inputs: [input("data", FLOAT), parameter(input("pads", INDEX)), optional("value", like("data"))],
  expand: (build, [x, pads, value], attributes) => [
    build.op(Pad, [x, reshape(build, pads, [-1]), value], attributes),
  ],
});

export const MicrosoftRange = defineOperator("Range", {
  ...expanded,
  inputs: [
    input("start", NUMERIC),
    input("limit", like("start")),
    optional("delta", like("start")),
  ],
  expand: (build, [start, limit, delta]) => [
    build.op(Range, [start, limit, delta ?? build.scalar(start, 1)]),
  ],
});

/**
 * It gives the values in the order of their first occurrence, the position of each input among
 * them, and their counts.
 */
export const MicrosoftUnique = defineOperator("Unique", {
  ...expanded,
  inputs: [input("x", ANY_TENSOR)],
  outputs: 3,
  types: ([x]) => [x.type, "int64", "int64"],
  expand(build, [x]) {
    const [values, , positions, counts] = build.ops(Unique, [x], { sorted: false }, 4);
    return [values, positions, counts];
  },
});

export const ExpandDims = defineOperator("ExpandDims", {
  ...expanded,
  inputs: [input("X", ANY_TENSOR), parameter(input("axis", INDEX))],
  expand: (build, [x, axis]) => [build.op(Unsqueeze, [x, reshape(build, axis, [1])])],
});

export const MatMulInteger16 = defineOperator("MatMulInteger16", {
  ...expanded,
  inputs: [input("A", ["int16", "uint16"]), input("B", ["int16", "uint16"])],
  types: ([a, b]) => [a.type === "uint16" && b.type === "uint16" ? "uint32" : "int32"],
  expand(build, inputs, _, { outputs: [{ type }] }) {
    const widened = inputs.map((operand) => build.op(Cast, [operand], { to: type }));
    return [build.op(MatMul, widened)];
  },
});
