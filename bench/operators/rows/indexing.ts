import type { Dims } from "@sardonyx/core/plugin";
import {
  computed,
  constant,
  fed,
  list,
  type Operand,
  type Row,
  row,
  scalar,
  weights,
} from "../row.ts";

const VOLUME = [64, 64, 64];

function indices(dims: Dims, size: number): Operand {
  return fed(dims, "int64", [0, size - 1]);
}

/**
 * The coordinates of each element of the first two columns, as PyTorch exports `y[:, 0:2] = ...`.
 */
const firstColumns = computed("int64", [25200, 2, 2], (index) =>
  index % 2 ? (index >> 1) % 2 : index >> 2,
);
const rareMarks = computed("bool", [512, 512], (_, uniform) => Number(uniform < 0.01));

const gathers = [
  row("Gather", [weights([30000, 384]), indices([1, 256], 30000)]),
  ...[0, 1, 2].map((axis) => row("Gather", [fed(VOLUME), indices([64], 64)], { axis })),
  row("Gather", [weights([256]), indices([360, 320], 256)]),
  row("Gather", [weights([256, 3], "uint8"), indices([360, 320], 256)]),
  row("Gather", [fed([100000], "int64"), indices([100000], 100000)]),
  row("Gather", [fed([25200, 4]), indices([25200], 25200)]),
  row("Gather", [fed([1, 360, 320, 3]), list([2, 1, 0])], { axis: 3 }),
  row("Gather", [fed([1, 360, 320, 3]), scalar(1, "int64")], { axis: 3 }),
  ...[0, 1, 2].map((axis) => row("GatherElements", [fed(VOLUME), indices(VOLUME, 64)], { axis })),
  row("GatherElements", [fed([25200, 4], "int64"), indices([25200, 1], 4)], { axis: 1 }),
  row("GatherND", [fed([256, 256]), indices([60000, 2], 256)]),
  row("GatherND", [fed([128, 128, 64]), indices([4000, 2], 128)]),
  row("GatherND", [fed([8, 4000, 4]), indices([8, 4000, 1], 4000)], { batch_dims: 1 }),
  row("GatherND", [fed([25200, 6]), constant(firstColumns)]),
  row("OneHot", [indices([4000], 80), scalar(80, "int64"), list([0, 1], "float32")]),
  row("OneHot", [indices([1, 128, 128], 20), scalar(20, "int64"), list([0, 1])], { axis: 1 }),
  row("ReverseSequence", [fed([128, 16, 128]), fed([16], "int64", [1, 128])]),
];

const scatters = [
  ...[0, 1, 2].map((axis) =>
    row("ScatterElements", [fed(VOLUME), indices(VOLUME, 64), fed(VOLUME)], { axis }),
  ),
  ...["add", "max"].map((reduction) =>
    row("ScatterElements", [fed([2000, 32]), indices([8000, 32], 2000), fed([8000, 32])], {
      reduction,
    }),
  ),
  row("ScatterElements", [fed([256], "int64"), indices([100000], 256), fed([100000], "int64")], {
    reduction: "add",
  }),
  row("ScatterND", [fed([25200, 6]), constant(firstColumns), fed([25200, 2])]),
  row("ScatterND", [fed([256, 256]), indices([60000, 2], 256), fed([60000])], { reduction: "add" }),
  row("ScatterND", [fed([2000, 64]), indices([4000, 1], 2000), fed([4000, 64])], {
    reduction: "add",
  }),
  row("ScatterND", [fed([999], "int64"), indices([60000, 1], 999), fed([60000], "int64")], {
    reduction: "add",
  }),
  row("TensorScatter", [fed([1, 8, 512, 64]), fed([1, 8, 1, 64]), indices([1], 512)]),
];

const searches = [
  row("NonZero", [fed([512, 512], "bool")]),
  row("NonZero", [rareMarks], {}, { remark: "of 1%" }),
  row("NonZero", [fed([1, 4, 256, 256])]),
  row("NonZero", [fed([60000, 2], "int64", [0, 1])]),
  row("Compress", [fed([200000]), fed([200000], "bool")]),
  row("Compress", [fed([8400, 84]), fed([8400], "bool")], { axis: 0 }),
  row("Unique", [fed([20000], "int64")], {}, { outputs: 4 }),
  row("Unique", [fed([20000])]),
];

export const indexing: readonly Row[] = [...gathers, ...scatters, ...searches];
