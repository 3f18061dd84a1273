import type { Dims } from "@sardonyx/core/plugin";
import { computed, fed, list, type Operand, type Row, row, scalar, weights } from "../row.ts";

const FEATURES = [1, 32, 48, 48];
const PLANES = [1, 3, 180, 160];
const MODES = ["nearest", "linear", "cubic"];

function resize(input: Operand, sizes: Dims, attributes: Row["attributes"]): Row {
  // onnxruntime cuts off what lies between two integers, and Sardonyx rounds it.
  const tolerance =
    input.label.startsWith("uint8") && attributes.mode !== "nearest" ? 0.005 : undefined;
  return row("Resize", [input, undefined, undefined, list(sizes)], attributes, { tolerance });
}

/**
 * Rows that end in two corners, the first near the origin and the second up to `size`. What comes
 * before is 0.
 */
function boxes(dims: Dims, size: number): Operand {
  const width = dims[dims.length - 1];
  return computed("float32", dims, (index, uniform) => {
    const field = (index % width) + 4 - width;
    return field < 0 ? 0 : (size / 2) * (uniform + (field >> 1));
  });
}

const resizes = [
  ...MODES.flatMap((mode) => [
    resize(fed(FEATURES), [1, 32, 96, 96], { mode }),
    resize(fed(PLANES), [1, 3, 320, 300], { mode }),
    resize(fed([1, 3, 480, 640]), [1, 3, 128, 128], { mode }),
  ]),
  ...["nearest", "linear"].flatMap((mode) => [
    resize(fed([1, 180, 160, 3]), [1, 320, 300, 3], { mode }),
    resize(fed([1, 180, 160, 3], "uint8"), [1, 320, 300, 3], { mode }),
    resize(fed([1, 8, 8, 24, 24]), [1, 8, 16, 48, 48], { mode }),
  ]),
  resize(fed([1, 9, 100]), [1, 9, 30000], { mode: "nearest" }),
  resize(fed([9, 100]), [9, 30000], { mode: "linear" }),
  resize(fed([1, 3, 480, 640]), [1, 3, 128, 128], { mode: "linear", antialias: 1 }),
];

const grids = [
  ...MODES.flatMap((mode) => [
    row("GridSample", [fed(FEATURES), fed([1, 48, 48, 2])], { mode }),
    row("GridSample", [fed(PLANES), fed([1, 180, 160, 2])], { mode }),
  ]),
  ...["border", "reflection"].map((padding_mode) =>
    row("GridSample", [fed([1, 1, 256, 256]), fed([1, 256, 256, 2], "float32", [-1.2, 1.2])], {
      padding_mode,
    }),
  ),
  row("GridSample", [fed([1, 64, 64, 64]), fed([1, 256, 1, 2])]),
  row("GridSample", [fed([1, 4, 16, 32, 32]), fed([1, 16, 32, 32, 3])]),
  row("AffineGrid", [fed([1, 2, 3]), list([1, 3, 360, 320])]),
  row("DeformConv", [
    fed([1, 32, 32, 32]),
    weights([32, 32, 3, 3]),
    fed([1, 18, 30, 30]),
    undefined,
    fed([1, 9, 30, 30]),
  ]),
];

const OLDER = { opset: 21 };
const pooled = { output_height: 7, output_width: 7 };
const regions = [
  ...["avg", "max"].map((mode) =>
    row(
      "RoiAlign",
      [fed(FEATURES), boxes([50, 4], 47), fed([50], "int64", [0, 0])],
      { ...pooled, mode },
      OLDER,
    ),
  ),
  row(
    "RoiAlign",
    [fed(PLANES), boxes([50, 4], 150), fed([50], "int64", [0, 0])],
    { ...pooled, sampling_ratio: 2 },
    OLDER,
  ),
  row("MaxRoiPool", [fed(FEATURES), boxes([50, 5], 47)], { pooled_shape: [7, 7] }, OLDER),
  ...[
    [1, 0],
    [80, 0.99],
  ].map(([classes, least]) => {
    const limits = [list([100]), list([0.5], "float32"), list([least], "float32")];
    return row("NonMaxSuppression", [boxes([1, 4000, 4], 640), fed([1, classes, 4000]), ...limits]);
  }),
  row("NonMaxSuppression", [
    boxes([1, 1000, 4], 640),
    fed([1, 1, 1000]),
    scalar(1000, "int64"),
    scalar(0.9),
  ]),
];

export const sampling: readonly Row[] = [...resizes, ...grids, ...regions];
