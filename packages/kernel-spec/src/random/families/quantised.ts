import type { DataType } from "@sardonyx/core";
import {
  Cast,
  ConvInteger,
  DequantizeLinear,
  DynamicQuantizeLinear,
  MatMulInteger,
  MatMulNBits,
  Mul,
  QLinearConv,
  QLinearMatMul,
  QuantizeLinear,
  Round,
  Transpose,
} from "@sardonyx/core/operators";
import { allAxes, DATA_TYPES, type Dims, sizeOf } from "@sardonyx/core/plugin";
import { EXACT } from "../../compare.ts";
import type { Draft, DraftValue, Family } from "../draft.ts";
import type { Range } from "../values.ts";
import { withEpilogue } from "./chains.ts";
import {
  drawLargeSizes,
  drawOperandDims,
  drawSizes,
  maybeTransposed,
  type ProductSizes,
} from "./products.ts";
import { drawWindow } from "./windows.ts";

const BYTES: readonly DataType[] = ["uint8", "int8"];
const LARGEST_PRODUCT = 255 * 255;

/**
 * Mostly all levels of a type. Seven bits invite a shortcut, and the ends of the range make the
 * largest sums.
 */
function drawRange(draft: Draft, type: DataType): Range {
  const { bits, kind } = DATA_TYPES[type];
  const min = kind === "signed" ? -(2 ** (bits - 1)) : 0;
  const max = min + 2 ** bits - 1;
  if (!draft.chance(3)) return { min, max };
  return draft.pick([
    { min: min / 2, max: max >> 1 },
    { min, max: min + 1 },
    { min: max - 1, max },
  ]);
}

const fedLevels = (draft: Draft, dims: Dims, type: DataType) =>
  draft.feed(dims, type, drawRange(draft, type));
const levels = (draft: Draft, dims: Dims, type: DataType) =>
  draft.weight(dims, type, drawRange(draft, type));
const scales = (draft: Draft, dims: Dims, about: number) =>
  draft.weight(dims, "float32", { min: about / 2, max: about });

function maybeZero(
  draft: Draft,
  dims: Dims,
  { type }: Pick<DraftValue, "type">,
): DraftValue | undefined {
  return draft.chance(4) ? undefined : levels(draft, dims, type);
}

/** The dims of a scale or zero point: one value, or one for each of `count`. */
function drawGranularity(draft: Draft, count: number | undefined): Dims {
  return count === undefined || draft.chance() ? draft.pick([[], [], [1]]) : [count];
}

/** Floats that may lie in any order. Whole ones tie when they are divided by 2. */
function drawReals(draft: Draft, range: Range): DraftValue {
  const x = draft.feed(draft.dims(1, 4), "float32", range);
  const moved = draft.chance(3)
    ? draft.op(Transpose, [x], { perm: draft.shuffle(allAxes(x.dims.length)) })
    : x;
  return draft.chance(3) ? draft.op(Round, [moved]) : moved;
}

export const quantise: Family = (draft) => {
  draft.tolerance = EXACT;
  const type = draft.pick([...BYTES, ...BYTES, "uint16", "int16"]);
  const max = draft.pick([100, 100, 1e5, 1e12]);
  const x = drawReals(draft, { min: -max, max });
  const axis = draft.axis(x.dims.length);
  const dims = drawGranularity(draft, x.dims.at(axis));
  const scale = dims.length === 0 && draft.chance() ? draft.scalar(2) : scales(draft, dims, 1);
  const zero = maybeZero(draft, dims, { type });
  const y = draft.op(QuantizeLinear, [x, scale, zero], { axis, output_dtype: type });
  const source = draft.chance(5) ? [draft.feed(x.dims, "int32"), scale] : [y, scale, zero];
  return [y, draft.op(DequantizeLinear, source, { axis })];
};

export const dynamicQuantise: Family = (draft) => {
  draft.tolerance = EXACT;
  const [min, max] = draft.pick([
    [-1, 1],
    [-300, 20],
    [2, 9],
    [-9, -2],
    [0, 0],
    [-1e-30, 1e-30],
    [-1e30, 1e30],
  ]);
  return draft.ops(DynamicQuantizeLinear, [drawReals(draft, { min, max })], {}, 3);
};

/**
 * The sums themselves, or else those rescaled to about 1 as a dynamically quantised model has it.
 */
function rescaled(draft: Draft, sums: DraftValue, depth: number, perChannel: Dims): DraftValue[] {
  if (draft.chance()) return [sums];
  const factors = scales(draft, draft.chance() ? perChannel : [], 4 / (depth * LARGEST_PRODUCT));
  const product = draft.op(
    Mul,
    draft.shuffle([draft.op(Cast, [sums], { to: "float32" }), factors]),
  );
  return [...(draft.chance(5) ? [sums] : []), ...withEpilogue(draft, product, perChannel)];
}

function drawMatrices(draft: Draft, [aDims, bDims]: readonly Dims[]): DraftValue[] {
  return [
    maybeTransposed(draft, aDims, (dims) => fedLevels(draft, dims, draft.pick(BYTES))),
    maybeTransposed(draft, bDims, (dims) => levels(draft, dims, draft.pick(BYTES))),
  ];
}

const columnsOf = ({ dims }: DraftValue) => (dims.length > 1 ? dims.at(-1) : undefined);

function integerProduct(
  draft: Draft,
  { depth }: ProductSizes,
  dims: readonly Dims[],
): DraftValue[] {
  const [a, b] = drawMatrices(draft, dims);
  const perRow =
    draft.chance(4) && a.dims.length > 1
      ? a.dims.with(-1, 1)
      : drawGranularity(draft, a.dims.at(-2));
  const zeros = [
    maybeZero(draft, perRow, a),
    maybeZero(draft, drawGranularity(draft, columnsOf(b)), b),
  ];
  const sums = draft.op(MatMulInteger, [a, b, ...zeros]);
  return rescaled(draft, sums, depth, sums.dims.slice(-1));
}

export const matMulInteger: Family = (draft) => {
  const sizes = drawSizes(draft);
  return integerProduct(draft, sizes, drawOperandDims(draft, sizes));
};

/** A product that reads a DynamicQuantizeLinear, whose levels may be needed elsewhere too. */
export const dynamicMatMul: Family = (draft) => {
  const drawn = drawSizes(draft);
  const sizes = { ...drawn, depth: drawn.depth * draft.pick([1, 4]) };
  const [aDims, bDims] = drawOperandDims(draft, sizes);
  const floats = maybeTransposed(draft, aDims, (dims) =>
    draft.feed(dims, "float32", { min: -1, max: 3 }),
  );
  const [a, , zero] = draft.ops(DynamicQuantizeLinear, [floats], {}, 3);
  const b = levels(draft, bDims, draft.pick(BYTES));
  const sums = draft.op(MatMulInteger, [a, b, draft.chance(5) ? maybeZero(draft, [], a) : zero]);
  return [
    ...(draft.chance(4) ? [a] : []),
    ...rescaled(draft, sums, sizes.depth, sums.dims.slice(-1)),
  ];
};

export const largeMatMulInteger: Family = (draft) => {
  const sizes = drawLargeSizes(draft);
  return integerProduct(draft, sizes, [
    [sizes.rows, sizes.depth],
    [sizes.depth, sizes.columns],
  ]);
};

/**
 * The inputs of QLinearConv or QLinearMatMul. The scale of the result makes a few of its levels
 * saturate.
 */
function withScales(
  draft: Draft,
  [x, w]: readonly DraftValue[],
  channels: number | undefined,
  depth: number,
) {
  const perChannel = drawGranularity(draft, channels);
  return [
    ...[x, scales(draft, [], 0.1), levels(draft, [], x.type)],
    ...[w, scales(draft, perChannel, 0.1), levels(draft, perChannel, w.type)],
    ...[scales(draft, [], depth ** draft.pick([0.5, 1])), levels(draft, [], draft.pick(BYTES))],
  ];
}

export const qLinearMatMul: Family = (draft) => {
  const sizes = drawSizes(draft);
  const operands = drawMatrices(draft, drawOperandDims(draft, sizes));
  return [
    draft.op(QLinearMatMul, withScales(draft, operands, columnsOf(operands[1]), sizes.depth)),
  ];
};

export const integerConv: Family = (draft) => {
  const isDepthwise = draft.chance(3);
  const group = isDepthwise ? draft.int(2, 21) : draft.pick([1, 1, 1, 2, 3]);
  const inputs = isDepthwise ? 1 : draft.int(1, Math.ceil(13 / group));
  const channels =
    group * (isDepthwise ? draft.pick([1, 1, 2]) : draft.int(1, Math.ceil(21 / group)));
  const { window, spatial } = drawWindow(draft);
  const x = fedLevels(draft, [draft.size(1, 2), group * inputs, ...spatial], draft.pick(BYTES));
  const w = levels(draft, [channels, inputs, ...window.kernel_shape], draft.pick(BYTES));
  const depth = sizeOf(w.dims, 1);
  const attributes = { ...window, group };
  if (draft.chance()) {
    const max = draft.pick([3e4, 3e4, 2 ** 25]);
    const bias = draft.chance(4)
      ? undefined
      : draft.weight([channels], "int32", { min: -max, max });
    return [
      draft.op(QLinearConv, [...withScales(draft, [x, w], channels, depth), bias], attributes),
    ];
  }
  const zeros = [maybeZero(draft, [], x), maybeZero(draft, drawGranularity(draft, channels), w)];
  const sums = draft.op(ConvInteger, [x, w, ...zeros], attributes);
  return rescaled(draft, sums, depth, [channels, ...spatial.map(() => 1)]);
};

export const blockProduct: Family = (draft) => {
  const [bits, block_size] = [draft.pick([4, 4, 2, 8]), draft.pick([16, 32, 64, 128])];
  const K = draft.chance()
    ? block_size * draft.int(1, 4)
    : draft.int(1, draft.pick([150, 150, 1100]));
  const N = draft.int(1, draft.pick([9, 40, 40, K < 300 ? 600 : 70]));
  const blocks = Math.ceil(K / block_size);
  const rows = draft.size(1, draft.pick([1, 3, 20, N < 40 ? 220 : 20]));
  const anyByte = { min: 0, max: 255 };
  const drawZeros = draft.pick([
    () => undefined,
    () => draft.fixed([N, Math.ceil((blocks * bits) / 8)], "uint8", anyByte),
    () => draft.weight([N, blocks], "float32", { min: 0, max: 2 ** bits - 1 }),
  ]);
  const inputs = [
    maybeTransposed(draft, draft.pick([[rows, K], [1, rows, K], [2, rows, K], [K]]), (dims) =>
      draft.feed(dims),
    ),
    draft.weight([N, blocks, (block_size * bits) / 8], "uint8", anyByte),
    draft.filter(draft.chance() ? [N, blocks] : [N * blocks], K * 4 ** bits),
    drawZeros(),
    undefined,
    draft.chance() ? draft.weight([N]) : undefined,
  ];
  return withEpilogue(draft, draft.op(MatMulNBits, inputs, { K, N, bits, block_size }));
};
