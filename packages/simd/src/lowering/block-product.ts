import { Tensor } from "@sardonyx/core";
import { transpose, tryReshape } from "@sardonyx/core/internal";
import { MatMulNBits } from "@sardonyx/core/operators";
import { packedProductGeometry, sizeOf } from "@sardonyx/core/plugin";
import type { PlanBuilder } from "../plan/builder.ts";
import { copied, dense, reshaped, withRows } from "../plan/copy.ts";
import { hasConsecutiveRows, type View } from "../plan/view.ts";
import { evenPart } from "../plan/work.ts";
import { FLOAT32, fusingLowering, type Lowering } from "./define.ts";
import { EpilogueBuilder } from "./epilogue.ts";
import { packMatrix, panelOf } from "./pack.ts";
import { CACHE_FLOATS, ROW_QUANTUM, TALL_BLOCK } from "./product.ts";

type Geometry = ReturnType<typeof packedProductGeometry>;

/** Up to this many rows, multiplying each by the 4-bit weights beats making floats of them once. */
const MOST_DIRECT_ROWS = 2;
/** A direct tile spreads its row first, so it must be wide enough to pay for that. */
const DIRECT_COLUMNS = 512;

/** Packs a tensor that has a row for each column of the product. */
function packByColumn(plan: PlanBuilder, source: View, columns: number): View {
  return packMatrix(plan, transpose(reshaped(plan, source, [columns, sizeOf(source.dims) / columns]), [1, 0]));
}

/** The bytes of the weights as 32-bit words, which packing moves as it moves floats. */
function wordsOf(plan: PlanBuilder, bytes: View): View {
  const { storage } = bytes.offset === 0 ? dense(plan, bytes) : copied(plan, bytes);
  return { type: "float32", storage, dims: [sizeOf(bytes.dims) / 4], strides: [1], offset: 0 };
}

function unpackZeroPoints({ data }: Tensor, { columns, blocks, zeroPointBytes }: Geometry, bits: number): Tensor {
  const values = new Float32Array(columns * blocks).map((_, index) => {
    const bit = (index % blocks) * bits;
    const byte = data[Math.floor(index / blocks) * zeroPointBytes + (bit >> 3)] as number;
    return (byte >> (bit & 7)) & (2 ** bits - 1);
  });
  return new Tensor(values);
}

export const blockProduct: Lowering = fusingLowering(MatMulNBits, {
  types: FLOAT32,
  limitation({ inputs: [a, , , zeros, groups], attributes: { K, N } }) {
    if (groups) return "no g_idx";
    // With a known rank, the sizes of the constants have been checked before they are packed.
    if (!a.dims || K < 1 || N < 1) return "it only for an input of known rank, and weights that are not empty";
    return zeros?.type === "uint8" && !zeros.constant && "packed zero points only as a constant";
  },
  prepare({ inputs: [a, b, scales, zeros, , bias], outputs: [y], attributes }, weights) {
    const { K: depth, N: columns, bits, block_size } = attributes;
    const byColumn = (plan: PlanBuilder, source: View) => packByColumn(plan, source, columns);
    const form = `of ${depth} by ${columns} in blocks of ${block_size} of ${bits} bits`;
    const packedWords = weights.packed(b, `words ${form}`, (plan, source) => byColumn(plan, wordsOf(plan, source)));
    const packedScales = weights.packed(scales, `floats ${form}`, byColumn);
    const bytes = zeros?.type === "uint8" ? zeros.constant : undefined;
    const unpack = () => unpackZeroPoints(bytes as Tensor, packedProductGeometry([depth], attributes), bits);
    const unpacked = bytes && weights.derived(bytes, `zero points ${form}`, unpack, byColumn);
    const packedZeros = unpacked ? () => unpacked : zeros && weights.packed(zeros, `floats ${form}`, byColumn);

    return (plan, tail) => {
      const { rows } = packedProductGeometry(plan.dimsOf(a), attributes);
      const asRows = (view: View) => {
        const matrix = tryReshape(view, [rows, columns]);
        return matrix && hasConsecutiveRows(matrix) ? matrix : undefined;
      };
      const asOneRow = (view: View) => (rows === 1 || asRows(view)?.strides[0] === 0 ? asRows(view) : undefined);
      const builder = new EpilogueBuilder(plan, y, tail);
      const addend = bias ? dense(plan, plan.viewOf(bias)) : builder.takeOperand("add", asOneRow);
      const residual = builder.takeOperand("add", asRows);
      const epilogue = builder.takeSteps();
      const left = withRows(plan, reshaped(plan, plan.viewOf(a), [rows, depth]));

      const { threads, lanes } = plan.host;
      const is_direct = bits === 4 && rows <= MOST_DIRECT_ROWS;
      const widest = is_direct ? DIRECT_COLUMNS : Math.min(Math.max(CACHE_FLOATS / 2 / depth, 64), 256);
      const block_columns = evenPart(columns, Math.min(widest, columns / threads), 2 * panelOf(plan.host));
      const block_rows = evenPart(rows, TALL_BLOCK, ROW_QUANTUM);
      const paddedDepth = depth + block_size;
      const scratch = 4 * paddedDepth * (is_direct ? 2 * lanes : block_columns);
      const tiles = Math.ceil(rows / block_rows) * Math.ceil(columns / block_columns);

      const inputs = {
        a: left,
        weights: packedWords(plan),
        scales: packedScales(plan),
        zero_points: packedZeros?.(plan),
      };
      const shape = { rows, depth, columns, bits, block_size, block_rows, block_columns, is_direct };
      const strides = { a_stride: left.strides[0], residual_stride: residual?.strides[0] ?? 0 };
      const fields = {
        c: plan.allocate(builder.output),
        bias: addend,
        residual,
        epilogue,
        ...inputs,
        ...shape,
        ...strides,
      };
      plan.emit("block_product", fields, { tiles, cost: 2 * (rows + 2) * depth * columns, scratch });
      return builder.fused;
    };
  },
});
