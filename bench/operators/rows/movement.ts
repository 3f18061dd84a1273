import { fed, list, type Row, row, scalar } from "../row.ts";

const IMAGE = [1, 32, 96, 96];
const PICTURE = [1, 360, 320, 3];
const PLANES = [1, 3, 360, 320];
const FAR = 2 ** 30;

const transpositions = [
  ...(["float32", "uint8", "int64"] as const).flatMap((type) => [
    row("Transpose", [fed(PICTURE, type)], { perm: [0, 3, 1, 2] }),
    row("Transpose", [fed(PLANES, type)], { perm: [0, 2, 3, 1] }),
    row("Transpose", [fed([512, 512], type)], { perm: [1, 0] }),
  ]),
  row("Transpose", [fed(IMAGE)], { perm: [0, 2, 3, 1] }),
  row("Transpose", [fed([1, 256, 12, 64])], { perm: [0, 2, 1, 3] }),
  row("Transpose", [fed([1, 256, 12, 64])], { perm: [0, 2, 3, 1] }),
  row("Transpose", [fed([1, 257, 400, 2])], { perm: [0, 2, 1, 3] }),
  row("Transpose", [fed([30000, 3, 3])], { perm: [0, 2, 1] }),
  row("Transpose", [fed([1, 3, 14, 16, 14, 16])], { perm: [0, 2, 4, 3, 5, 1] }),
  ...["DCR", "CRD"].map((mode) =>
    row("DepthToSpace", [fed([1, 12, 180, 160])], { blocksize: 2, mode }),
  ),
  row("DepthToSpace", [fed([1, 256, 32, 32])], { blocksize: 4 }),
  row("SpaceToDepth", [fed(PLANES)], { blocksize: 2 }),
];

const parts = [
  ...[0, 1, 2, 3].map((axis) => row("Concat", [fed(IMAGE), fed(IMAGE)], { axis })),
  ...[1, 2].map((last) => row("Concat", [fed([90000, last]), fed([90000, last])], { axis: 1 })),
  row("Concat", [fed([90000, 1], "int64"), fed([90000, 1], "int64"), fed([90000, 1], "int64")], {
    axis: 1,
  }),
  row("Concat", [fed(PICTURE, "uint8"), fed([1, 360, 320, 1], "uint8")], { axis: 3 }),
  ...[1, 2, 3].map((axis) => row("Split", [fed(IMAGE)], { axis, num_outputs: 2 }, { outputs: 2 })),
  row("Split", [fed(PICTURE)], { axis: 3, num_outputs: 3 }, { outputs: 3 }),
  ...[1, 2, 3].map((axis) => row("Slice", [fed(IMAGE), list([4]), list([-4]), list([axis])])),
  row("Slice", [fed(PLANES), list([0, 0]), list([FAR, FAR]), list([2, 3]), list([2, 2])]),
  row("Slice", [fed(PICTURE), list([-1]), list([-FAR]), list([3]), list([-1])]),
  row("Slice", [fed(PLANES), list([-1]), list([-FAR]), list([3]), list([-1])]),
  row("Slice", [fed([25200, 6]), list([0]), list([2]), list([1])]),
  row("CenterCropPad", [fed(PLANES), list([224, 224])], { axes: [2, 3] }),
];

const growth = [
  ...["constant", "reflect", "edge", "wrap"].map((mode) =>
    row("Pad", [fed(IMAGE), list([0, 0, 1, 1, 0, 0, 1, 1])], { mode }),
  ),
  row("Pad", [fed([1, 160000]), list([0, 200, 0, 200])], { mode: "reflect" }),
  row("Pad", [fed(PICTURE), list([0, 0, 0, 0, 0, 0, 0, 1])]),
  row("Pad", [fed(PICTURE, "uint8"), list([0, 8, 8, 0, 0, 8, 8, 0])]),
  row("Expand", [fed([1, 32, 1, 1]), list(IMAGE)]),
  row("Expand", [fed([1, 1, 96, 96]), list(IMAGE)]),
  row("Expand", [fed([1, 360, 320, 1]), list(PICTURE)]),
  row("Expand", [fed([1, 300, 1], "int64"), list([1, 300, 256])]),
  row("Expand", [fed([512, 1], "bool"), list([512, 512])]),
  row("Expand", [fed([1, 3]), list([90000, 3])]),
  row("Tile", [fed([1, 4, 96, 96]), list([1, 8, 1, 1])]),
  row("Tile", [fed([1, 360, 320, 1]), list([1, 1, 1, 3])]),
  row("Tile", [fed([64, 64]), list([8, 8])]),
  row("ConstantOfShape", [fed([2], "int64", [512, 512])]),
  row("Range", [fed([], "int64", [0, 0]), scalar(100000, "int64"), scalar(1, "int64")]),
  row("Range", [fed([], "float32", [0, 0]), scalar(100000), scalar(1)]),
  row("EyeLike", [fed([512, 512])]),
  row("Trilu", [fed([4, 256, 256])]),
  row("Trilu", [fed([512, 512], "int64")], { upper: 0 }),
];

const reshapes = [
  row("Identity", [fed(IMAGE)]),
  row("Dropout", [fed(IMAGE)]),
  row("Flatten", [fed(IMAGE)]),
  row("Reshape", [fed(IMAGE), list([32, -1])]),
  row("Squeeze", [fed(IMAGE), list([0])]),
  row("Unsqueeze", [fed(IMAGE), list([0])]),
];

export const movement: readonly Row[] = [...transpositions, ...parts, ...growth, ...reshapes];
