import { tryReshape } from "@sardonyx/core/internal";
import { MatMulNBits } from "@sardonyx/core/operators";
import { sizeOf } from "@sardonyx/core/plugin";
import { LIMITS } from "../commands/constants.ts";
import type { Host } from "../host.ts";
import { dense, reshaped, withRows } from "../plan/copy.ts";
import { hasConsecutiveRows, type View } from "../plan/view.ts";
import { evenPart } from "../plan/work.ts";
import { type BlockShape, prepareBlocks, quantiseRows } from "./blocks.ts";
import { FLOAT32, fusingLowering, type Lowering } from "./define.ts";
import { EpilogueBuilder } from "./epilogue.ts";
import { panelOf } from "./pack.ts";
import { CACHE_FLOATS, TALL_BLOCK } from "./product.ts";

/** The `accuracy_level` that allows 8-bit activations. */
export const INTEGER_ACCURACY = 4;
/** A tile of a few rows prepares them first, so it must be wide enough to pay for that. */
const WIDE_COLUMNS = 512;
/** Whole tiles of the float and the integer kernels. */
const BLOCK_ROW_QUANTUM = 12;

/** The columns of a tile, and the floats of scratch that it needs. */
export function chooseColumns(
  host: Host,
  { depth, columns, block_size }: BlockShape,
  isWidened: boolean,
) {
  const widest = isWidened ? Math.min(Math.max(CACHE_FLOATS / 2 / depth, 64), 256) : WIDE_COLUMNS;
  // Each thread gets as many tiles as the others.
  const rounds = Math.ceil(columns / widest / host.threads);
  const block_columns = evenPart(
    columns,
    Math.ceil(columns / rounds / host.threads),
    2 * panelOf(host),
  );
  return {
    block_columns,
    scratchFloats: (depth + block_size) * Math.max(isWidened ? block_columns : 0, 2 * host.lanes),
  };
}

export const blockProduct: Lowering = fusingLowering(MatMulNBits, {
  types: FLOAT32,
  limitation({ inputs: [a, , , zeros, groups], attributes: { K, N } }) {
    if (groups) return "no g_idx";
    // With a known rank, the sizes of the constants have been checked before they are packed.
    if (!a.dims || K < 1 || N < 1) {
      return "it only for an input of known rank, and weights that are not empty";
    }
    return zeros?.type === "uint8" && !zeros.constant && "packed zero points only as a constant";
  },
  prepare({ inputs: [a, levels, scales, zeros, , bias], outputs: [y], attributes }, weights) {
    const { K: depth, N: columns, bits, block_size, accuracy_level } = attributes;
    const shape = { depth, columns, bits, block_size };
    const matrixIn = prepareBlocks(weights, shape, { levels, scales, zeros });
    const has_levels = accuracy_level === INTEGER_ACCURACY;

    return (plan, tail) => {
      const rows = sizeOf(plan.dimsOf(a)) / depth;
      const asRows = (view: View) => {
        const matrix = tryReshape(view, [rows, columns]);
        return matrix && hasConsecutiveRows(matrix) ? matrix : undefined;
      };
      const asOneRow = (view: View) =>
        rows === 1 || asRows(view)?.strides[0] === 0 ? asRows(view) : undefined;
      const builder = new EpilogueBuilder(plan, y, tail);
      const addend = bias ? dense(plan, plan.viewOf(bias)) : builder.takeOperand("add", asOneRow);
      const residual = builder.takeOperand("add", asRows);
      const epilogue = builder.takeSteps();
      const floats = () => withRows(plan, reshaped(plan, plan.viewOf(a), [rows, depth]));
      const left = has_levels
        ? plan.remember(a, `runs ${bits} ${block_size}`, () => quantiseRows(plan, floats(), shape))
        : floats();

      const { block_columns, scratchFloats } = chooseColumns(
        plan.host,
        shape,
        rows > LIMITS.MOST_DIRECT_ROWS,
      );
      const block_rows = evenPart(
        rows,
        has_levels ? TALL_BLOCK : 2 * TALL_BLOCK,
        BLOCK_ROW_QUANTUM,
      );
      const tiles = Math.ceil(rows / block_rows) * Math.ceil(columns / block_columns);
      const fields = {
        a: left,
        matrix: matrixIn(plan),
        c: plan.allocate(builder.output),
        bias: addend,
        residual,
        rows,
        a_stride: left.strides[0],
        residual_stride: residual?.strides[0] ?? 0,
        block_rows,
        block_columns,
        has_levels,
        epilogue,
      };
      plan.emit("block_product", fields, {
        tiles,
        cost: 2 * (rows + 2) * depth * columns,
        scratch: 4 * scratchFloats,
      });
      return builder.fused;
    };
  },
});
